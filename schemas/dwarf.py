"""DWARF 2 to 5, little-endian: the constants and fixed headers that naming an address needs.

Constants drop the standard's `DW_`. Layouts that depend on the format take the size of an offset:
4 for 32-bit DWARF, 8 for 64-bit.
"""

from functools import cache

from construct import (
    FormatField,
    GreedyBytes,
    Int8sl,
    Int8ul,
    Int16ul,
    Int32ul,
    Int64ul,
    NullTerminated,
    Padding,
    Prefixed,
    Struct,
    VarInt,
)

VERSIONS = range(2, 6)
DWARF64_ESCAPE = 0xFFFFFFFF

TAG_inlined_subroutine = 0x1D
TAG_subprogram = 0x2E

UT_compile, UT_type, UT_partial, UT_skeleton, UT_split_compile, UT_split_type = range(1, 7)

AT_name = 0x03
AT_stmt_list = 0x10
AT_low_pc = 0x11
AT_high_pc = 0x12
AT_comp_dir = 0x1B
AT_abstract_origin = 0x31
AT_decl_file = 0x3A
AT_decl_line = 0x3B
AT_specification = 0x47
AT_ranges = 0x55
AT_call_column = 0x57
AT_call_file = 0x58
AT_call_line = 0x59
AT_linkage_name = 0x6E
AT_str_offsets_base = 0x72
AT_addr_base = 0x73
AT_rnglists_base = 0x74
AT_dwo_name = 0x76
AT_MIPS_linkage_name = 0x2007
AT_GNU_dwo_name = 0x2130
AT_GNU_dwo_id = 0x2131
AT_GNU_ranges_base = 0x2132
AT_GNU_addr_base = 0x2133

FORM_addr = 0x01
FORM_block2 = 0x03
FORM_block4 = 0x04
FORM_data2 = 0x05
FORM_data4 = 0x06
FORM_data8 = 0x07
FORM_string = 0x08
FORM_block = 0x09
FORM_block1 = 0x0A
FORM_data1 = 0x0B
FORM_flag = 0x0C
FORM_sdata = 0x0D
FORM_strp = 0x0E
FORM_udata = 0x0F
FORM_ref_addr = 0x10
FORM_ref1 = 0x11
FORM_ref2 = 0x12
FORM_ref4 = 0x13
FORM_ref8 = 0x14
FORM_ref_udata = 0x15
FORM_indirect = 0x16
FORM_sec_offset = 0x17
FORM_exprloc = 0x18
FORM_flag_present = 0x19
FORM_strx = 0x1A
FORM_addrx = 0x1B
FORM_ref_sup4 = 0x1C
FORM_strp_sup = 0x1D
FORM_data16 = 0x1E
FORM_line_strp = 0x1F
FORM_ref_sig8 = 0x20
FORM_implicit_const = 0x21
FORM_loclistx = 0x22
FORM_rnglistx = 0x23
FORM_ref_sup8 = 0x24
FORM_strx1, FORM_strx2, FORM_strx3, FORM_strx4 = range(0x25, 0x29)
FORM_addrx1, FORM_addrx2, FORM_addrx3, FORM_addrx4 = range(0x29, 0x2D)
FORM_GNU_addr_index = 0x1F01
FORM_GNU_str_index = 0x1F02
FORM_GNU_ref_alt = 0x1F20
FORM_GNU_strp_alt = 0x1F21
FORM_LLVM_addrx_offset = 0x2001

RLE_end_of_list = 0
RLE_base_addressx = 1
RLE_startx_endx = 2
RLE_startx_length = 3
RLE_offset_pair = 4
RLE_base_address = 5
RLE_start_end = 6
RLE_start_length = 7

LNS_extended = 0
LNS_copy = 1
LNS_advance_pc = 2
LNS_advance_line = 3
LNS_set_file = 4
LNS_set_column = 5
LNS_const_add_pc = 8
LNS_fixed_advance_pc = 9
LNE_end_sequence = 1
LNE_set_address = 2
LNCT_path = 1
LNCT_directory_index = 2
LNCT_MD5 = 5

# Columns of a package's (.dwp) unit index, by the index's version.
PACKAGE_COLUMNS = {
    2: {1: "info", 2: "types", 3: "abbrev", 5: "loc", 6: "str_offsets"},
    5: {1: "info", 3: "abbrev", 5: "loclists", 6: "str_offsets", 8: "rnglists"},
}
PACKAGE_INDEX_HEADER = Struct(
    "version" / Int16ul,
    Padding(2),
    "section_count" / Int32ul,
    "unit_count" / Int32ul,
    "slot_count" / Int32ul,
)
PACKAGE_SIGNATURE = Struct("value" / Int64ul)
PACKAGE_WORD = Struct("value" / Int32ul)

# What follows the header of a version 5 skeleton or split unit.
SPLIT_UNIT_ID = Struct("dwo_id" / Int64ul)

ADDRESS_RANGE = Struct("address" / Int64ul, "length" / Int64ul)

# The section .debug_sup.
SUPPLEMENT_LINK = Struct(
    "version" / Int16ul,
    "is_supplementary" / Int8ul,
    "sup_filename" / NullTerminated(GreedyBytes),
    "sup_checksum" / Prefixed(VarInt, GreedyBytes),
)


def _offset(offset_size: int) -> FormatField:
    return Int32ul if offset_size == 4 else Int64ul


@cache
def table_start(offset_size: int) -> Struct:
    """The start of every unit and table. The length counts the bytes after itself."""
    escape = Padding(4 if offset_size == 8 else 0)
    return Struct(escape, "unit_length" / _offset(offset_size), "version" / Int16ul)


@cache
def unit_header(version: int, offset_size: int) -> Struct:
    abbreviations = "debug_abbrev_offset" / _offset(offset_size)
    if version < 5:
        return Struct(abbreviations, "address_size" / Int8ul)
    return Struct("unit_type" / Int8ul, "address_size" / Int8ul, abbreviations)


@cache
def aranges_header(offset_size: int) -> Struct:
    return Struct(
        "debug_info_offset" / _offset(offset_size),
        "address_size" / Int8ul,
        "segment_selector_size" / Int8ul,
    )


@cache
def line_header_start(version: int, offset_size: int) -> Struct:
    sizes = ["address_size" / Int8ul, "segment_selector_size" / Int8ul] if version >= 5 else []
    return Struct(*sizes, "header_length" / _offset(offset_size))


@cache
def line_parameters(version: int) -> Struct:
    return Struct(
        "minimum_instruction_length" / Int8ul,
        *(["maximum_operations_per_instruction" / Int8ul] if version >= 4 else []),
        "default_is_stmt" / Int8ul,
        "line_base" / Int8sl,
        "line_range" / Int8ul,
        "opcode_base" / Int8ul,
    )


# The bytes between `table_start` and the first entry.
STR_OFFSETS_HEADER = Struct(Padding(2))
RNGLISTS_HEADER = Struct(
    "address_size" / Int8ul, "segment_selector_size" / Int8ul, "offset_entry_count" / Int32ul
)
