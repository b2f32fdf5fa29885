"""The DWARF constants that types and the places of variables need, without the standard's `DW_`."""

from functools import cache

from construct import Int32ul, Int64ul, Struct

TAG_array_type = 0x01
TAG_class_type = 0x02
TAG_enumeration_type = 0x04
TAG_formal_parameter = 0x05
TAG_lexical_block = 0x0B
TAG_member = 0x0D
TAG_pointer_type = 0x0F
TAG_reference_type = 0x10
TAG_structure_type = 0x13
TAG_subroutine_type = 0x15
TAG_typedef = 0x16
TAG_union_type = 0x17
TAG_inheritance = 0x1C
TAG_ptr_to_member_type = 0x1F
TAG_subrange_type = 0x21
TAG_base_type = 0x24
TAG_const_type = 0x26
TAG_template_type_parameter = 0x2F
TAG_variant_part = 0x33
TAG_variable = 0x34
TAG_volatile_type = 0x35
TAG_restrict_type = 0x37
TAG_namespace = 0x39
TAG_unspecified_type = 0x3B
TAG_rvalue_reference_type = 0x42
TAG_template_alias = 0x43
TAG_atomic_type = 0x47
STRUCT_TAGS = (TAG_structure_type, TAG_class_type, TAG_union_type)

AT_location = 0x02
AT_byte_size = 0x0B
AT_bit_offset = 0x0C
AT_bit_size = 0x0D
AT_language = 0x13
AT_producer = 0x25
AT_upper_bound = 0x2F
AT_accessibility = 0x32
AT_artificial = 0x34
AT_calling_convention = 0x36
AT_count = 0x37
AT_data_member_location = 0x38
AT_decl_column = 0x39
AT_declaration = 0x3C
AT_encoding = 0x3E
AT_external = 0x3F
AT_frame_base = 0x40
AT_type = 0x49
AT_virtuality = 0x4C
AT_signature = 0x69
AT_data_bit_offset = 0x6B
AT_call_return_pc = 0x7D
AT_alignment = 0x88
AT_deleted = 0x8A
AT_loclists_base = 0x8C
AT_GNU_vector = 0x2107
AT_LLVM_alloc_type = 0x3E0E

ACCESS_public = 0x01
ACCESS_private = 0x03
C_LANGUAGES = (0x01, 0x02, 0x0C, 0x1D, 0x2C, 0x3E)  # C89, C, C99, C11, C17, C23
ATE_complex_float = 0x03
CC_pass_by_value = 0x05

OP_plus_uconst = 0x23
OP_reg0 = 0x50
OP_breg0 = 0x70
OP_fbreg = 0x91
OP_call_frame_cfa = 0x9C
OP_stack_value = 0x9F

LLE_end_of_list = 0
LLE_base_addressx = 1
LLE_startx_endx = 2
LLE_startx_length = 3
LLE_offset_pair = 4
LLE_default_location = 5
LLE_base_address = 6
LLE_start_end = 7
LLE_start_length = 8

# x86-64, by DWARF's number.
REGISTERS = (
    *("rax", "rdx", "rcx", "rbx", "rsi", "rdi", "rbp", "rsp"),
    *(f"r{number}" for number in range(8, 16)),
)


@cache
def type_unit_tail(offset_size: int) -> Struct:
    """How the header of a type unit ends."""
    offset = Int32ul if offset_size == 4 else Int64ul
    return Struct("type_signature" / Int64ul, "type_offset" / offset)
