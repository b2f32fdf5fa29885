"""Read a member's position in its struct, from any of DWARF's encodings for it."""

from memprof.schemas import dwarf_types as dt
from memprof.symbols.dwarf.encoding import read_uleb
from memprof.symbols.dwarf.types.tree import Node


def room_after(member: Node, offset: int, size: int) -> int:
    """The bytes up to the next member, or to the end of a struct of `size` bytes."""
    neighbours = next(member.ancestors(), member).children(dt.TAG_member, dt.TAG_inheritance)
    later = (start for start in map(member_offset, neighbours) if offset < start <= size)
    return min(later, default=size) - offset


def member_offset(node: Node) -> int:
    expression = node.block(dt.AT_data_member_location)
    if expression and expression[0] == dt.OP_plus_uconst:
        return read_uleb(expression, 1)[0]
    bits = node.constant(dt.AT_data_bit_offset) or 0
    return node.constant(dt.AT_data_member_location) or bits // 8


def first_bit(node: Node, offset: int, type_size: int) -> int:
    if (first := node.constant(dt.AT_data_bit_offset)) is not None:
        return first
    # Before version 4, bits count from the top of a word that holds the field.
    word = node.constant(dt.AT_byte_size) or type_size
    from_top = (node.constant(dt.AT_bit_offset) or 0) + (node.constant(dt.AT_bit_size) or 0)
    return (8 * (offset + word) - from_top) % 2**64
