"""The rules of .eh_frame: where a function's frame is, and where it has saved registers."""

import struct
from typing import NamedTuple

import numpy as np

from memprof.base.arrays.records import Data
from memprof.symbols.dwarf.encoding import read_sleb, read_uleb, unpack_u32
from memprof.symbols.elf.file import ElfFile

_USUAL_HEADER = b"\x01\x1b\x03\x3b"  # version 1, and a table of 4-byte offsets from the header
_ADVANCE_WIDTHS = {0x02: 1, 0x03: 2, 0x04: 4}
_NOP, _OFFSET_EXTENDED, _RESTORE_EXTENDED, _UNDEFINED, _SAME_VALUE = 0x00, 0x05, 0x06, 0x07, 0x08
_REMEMBER, _RESTORE_STATE, _DEF_CFA, _DEF_CFA_REGISTER, _DEF_CFA_OFFSET = range(0x0A, 0x0F)
_ARGS_SIZE = 0x2E
_ADVANCE, _OFFSET, _RESTORE = 1, 2, 3  # in the top two bits


class FrameRule(NamedTuple):
    """The frame's address (its CFA) is `register` plus `offset`. Registers have DWARF's numbers."""

    register: int
    offset: int
    saved: dict[int, int]  # where each register is, from the frame's address
    function: int = 0  # its first address


class CallFrames:
    def __init__(self, binary: ElfFile) -> None:
        header = binary.section(".eh_frame_hdr") or b""
        self._data = binary.section(".eh_frame") or b""
        self._base = binary.section_address(".eh_frame_hdr") or 0
        self._data_address = binary.section_address(".eh_frame") or 0
        table = bytes(header[12:]) if header[:4] == _USUAL_HEADER else b""
        self._table = np.frombuffer(table, "<i4", len(table) // 8 * 2).reshape(-1, 2)

    def rule_at(self, address: int) -> FrameRule | None:
        """Returns None where there is no rule, or one that needs an expression."""
        row = int(self._table[:, 0].searchsorted(address - self._base, "right")) - 1
        if row < 0:
            return None
        start, entry = (self._base + offset for offset in self._table[row].tolist())
        try:
            rule = _rule(self._data, entry - self._data_address, address - start)
            return rule and rule._replace(function=start)
        except (IndexError, struct.error, ValueError):  # damage only leaves frames unnamed
            return None


def _rule(data: Data, entry: int, distance: int) -> FrameRule | None:
    """Reads an FDE and its CIE as x86-64 compilers write them, with 4-byte addresses."""
    length, back, _, extent = struct.unpack_from("<4I", data, entry)
    common = entry + 4 - back
    common_end = common + 4 + unpack_u32(data, common)[0]
    augmentation = bytes(data[common + 9 : common_end]).partition(b"\0")[0]
    if distance >= extent or not augmentation.startswith(b"z"):
        return None
    code_factor, at = read_uleb(data, common + 10 + len(augmentation))
    data_factor, at = read_sleb(data, at)
    skipped, at = read_uleb(data, at + 1)
    own_skipped, own = read_uleb(data, entry + 16)
    program = bytes(data[at + skipped : common_end]) + bytes(
        data[own + own_skipped : entry + 4 + length]
    )
    return _run(program, distance // max(code_factor, 1), data_factor)


def _run(program: bytes, distance: int, factor: int) -> FrameRule | None:
    rule, remembered, at = FrameRule(0, 0, {}), [], 0
    while at < len(program) and distance >= 0:
        code, at = program[at], at + 1
        group, operand = divmod(code, 0x40)
        if code in (_OFFSET_EXTENDED, _RESTORE_EXTENDED, _UNDEFINED, _SAME_VALUE):
            group = _OFFSET if code == _OFFSET_EXTENDED else _RESTORE
            operand, at = read_uleb(program, at)
        if group == _ADVANCE:
            distance -= operand
        elif group == _OFFSET:
            offset, at = read_uleb(program, at)
            rule.saved[operand] = offset * factor
        elif group == _RESTORE:
            rule.saved.pop(operand, None)
        elif width := _ADVANCE_WIDTHS.get(code):
            distance -= int.from_bytes(program[at : at + width], "little")
            at += width
        elif code == _REMEMBER:
            remembered.append(rule._replace(saved=dict(rule.saved)))
        elif code == _RESTORE_STATE:
            rule = remembered.pop()
        elif code in (_DEF_CFA, _DEF_CFA_REGISTER, _DEF_CFA_OFFSET):
            if code != _DEF_CFA_OFFSET:
                register, at = read_uleb(program, at)
                rule = rule._replace(register=register)
            if code != _DEF_CFA_REGISTER:
                offset, at = read_uleb(program, at)
                rule = rule._replace(offset=offset)
        elif code == _ARGS_SIZE:
            at = read_uleb(program, at)[1]
        elif code != _NOP:
            return None
    return rule
