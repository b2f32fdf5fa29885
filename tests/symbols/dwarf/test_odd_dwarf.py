"""DWARF that no compiler of ours writes, spelled out byte by byte: rare forms, and the limits."""

import random
import struct

import pytest

from memprof import MemprofError
from memprof.symbols.dwarf import symbolize
from memprof.symbols.elf.file import ElfFile
from tests.symbols.surgery import elf_bytes

START, SIZE = 0x1000, 0x100000
CODE = struct.pack("<QI", START, SIZE)
PC = b"\x11\x01\x12\x06"  # low_pc as an address, high_pc as data4
ABBREVIATIONS = b"\0\0".join(
    [
        b"\x01\x11\x01" + PC + b"\x10\x17",  # the unit, with stmt_list
        b"\x02\x2e\x01" + PC + b"\x03\x08",  # a function with a name
        b"\x03\x1d\x01" + PC + b"\x03\x08",  # an inlined call with a name
        b"\x04\x2e\x00" + PC + b"\x03\x16\x3b\x16",  # name and decl_line in indirect forms
        b"\x05\x2e\x00" + PC + b"\x47\x13",  # a function with a specification
        b"\x06\x2e\x00\x03\x08\x47\x13",  # a declaration with a name and a specification
        b"\x07\x2e\x00\x03\x7f",  # an unknown form
        b"\0",
    ]
)
FIRST_ENTRY = 28  # the offset after the unit's own
FUNCTION = b"\x02" + CODE + b"f\0"
LINE_BASE, LINE_RANGE, OPCODE_BASE = -5, 14, 14
END_SEQUENCE = b"\0\1\1"


def sized(data):
    return struct.pack("<I", len(data)) + data


def chains(tmp_path, entries, addresses=(START,), program=b"", version=4):
    operand_counts = bytes([0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 1, 2])  # the last is a vendor's
    header = struct.pack("<BBBbBB", 1, 1, 1, LINE_BASE, LINE_RANGE, OPCODE_BASE) + operand_counts
    files = b"\0" + b"a.c\0\0\0\0" + b"b.c\0\0\0\0" + b"\0"
    unit = struct.pack("<HIB", version, 0, 8) + b"\x01" + CODE + bytes(4) + entries + b"\0"
    sections = {
        ".debug_abbrev": ABBREVIATIONS,
        ".debug_info": sized(unit),
        ".debug_line": sized(b"\4\0" + sized(header + files) + program),
    }
    (tmp_path / "app").write_bytes(elf_bytes(sections))
    return symbolize(ElfFile(tmp_path / "app"), addresses)


def leb(value):
    """Signed LEB128, which for a value that is not negative also reads as unsigned."""
    low, rest = value & 0x7F, value >> 7
    return bytes([low]) if rest == -(low >> 6) else bytes([low | 0x80]) + leb(rest)


def random_sequence(rng, address, rows):
    """Write a sequence while keeping the registers by hand; `rows` gets each address's position."""
    program, file, line, column = b"\0\x09\x02" + struct.pack("<Q", address), 1, 1, 0
    for _ in range(rng.choice((1, 30, 3000))):
        amount, kind = rng.choice((0, 1, 2, 9, 200)), rng.randrange(9)
        if kind == 0:
            program, address = program + b"\x02" + leb(amount), address + amount
        elif kind == 1:
            program, address = program + b"\x09" + struct.pack("<H", amount), address + amount
        elif kind == 2:
            program, address = program + b"\x08", address + (255 - OPCODE_BASE) // LINE_RANGE
        elif kind == 3:
            target = rng.choice((0, 7, 100_000))
            program, line = program + b"\x03" + leb(target - line), target
        elif kind == 4:
            file, column = rng.choice((1, 2)), amount
            program += b"\x04" + leb(file) + b"\x05" + leb(column)
        elif kind == 5:  # instructions to pass over, whose operands look like instructions
            program += b"\x0d" + leb(amount) + b"\x01" + b"\0\x04\x80" + END_SEQUENCE
        else:
            opcode = rng.randrange(OPCODE_BASE, 256)
            advance, step = divmod(opcode - OPCODE_BASE, LINE_RANGE)
            program += bytes([opcode])
            address, line = address + advance, line + LINE_BASE + step
            rows[address] = (("a.c", "b.c")[file - 1], line % 2**32, column)
    rows[address + 1] = ("", 0, 0)
    return program + b"\x02\x01" + END_SEQUENCE


@pytest.mark.parametrize("seed", range(10))
def test_random_line_programs(seed, tmp_path):
    rng, rows = random.Random(seed), {}
    starts = rng.sample(range(START, START + SIZE, SIZE // 4), 4)
    program = b"".join(random_sequence(rng, start, rows) for start in starts)
    addresses = sorted(rows)
    found = chains(tmp_path, FUNCTION + b"\0", addresses, program)
    assert [frame[1:4] for (frame,) in found] == [rows[address] for address in addresses]


def function(name, low, size):
    return b"\x02" + struct.pack("<QI", START + low, size) + name + b"\0\0"


@pytest.mark.parametrize("seed", range(20))
def test_overlapping_functions_resolve_by_llvms_rule(seed, both_readers, tmp_path):
    rng, intervals = random.Random(seed), {}
    ranges = [(rng.randrange(120), rng.choice((1, 3, 8, 20))) for _ in range(rng.choice((8, 30)))]
    for number, (low, size) in enumerate(ranges):
        start = max((start for start in intervals if start <= low), default=None)
        if start is not None and low < (holder := intervals[start])[0]:
            intervals[start] = low, holder[1]
            if low + size < holder[0]:
                intervals[low + size] = holder
        intervals[low] = low + size, f"f{number}"
    entries = b"".join(function(b"f%d" % n, *each) for n, each in enumerate(ranges))
    for at in rng.sample(range(min(intervals), 140), 10):
        end, name = intervals[max(start for start in intervals if start <= at)]
        (chain,) = chains(tmp_path, entries, [START + at])
        if any(low <= at < low + size for low, size in ranges):
            assert [frame.function for frame in chain] == ([name] if at < end else [])


def test_indirect_forms(both_readers, tmp_path):
    ((frame,),) = chains(tmp_path, b"\x04" + CODE + b"\x08name\0" + b"\x05\x34\x12")
    assert (frame.function, frame.decl_line) == ("name", 0x1234)


def test_name_that_is_not_utf8_keeps_its_bytes(tmp_path):
    ((frame,),) = chains(tmp_path, b"\x02" + CODE + b"caf\xe9\0\0")
    assert frame.function.encode(errors="surrogateescape") == b"caf\xe9"


def nested(depth):
    return FUNCTION + (b"\x03" + CODE + b"g\0") * (depth - 1) + bytes(depth)


def references(count):
    """A function, then declarations that each refer to the next, and the last to the first."""
    offsets = [FIRST_ENTRY + 17 + 7 * index for index in range(count)]
    links = (b"\x06d\0" + struct.pack("<I", offset) for offset in [*offsets[1:], offsets[0]])
    return b"\x05" + CODE + struct.pack("<I", offsets[0]) + b"".join(links)


def test_up_to_the_limits(both_readers, tmp_path):
    assert len(chains(tmp_path, nested(4096))[0]) == 4096
    assert chains(tmp_path, references(64))[0][0].function == "d"


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"entries": nested(4097)}, "limit of 4,096"),
        ({"entries": references(65)}, "more than 64 references"),
        ({"entries": b"\x07"}, "form 0x7f is unknown"),
        ({"entries": b"\x09"}, "no sound abbreviation 9"),
        ({"entries": b"\x80" * 50}, "more than 64 bits"),
        ({"entries": b"\x05" + CODE + b"\xff" * 4}, "outside its section"),
        ({"entries": FUNCTION, "version": 6}, "version 6, and memprof reads 2 to 5"),
        ({"entries": FUNCTION, "program": b"\x01\0\x7f"}, "ends inside an instruction"),
    ],
    ids=range(8),
)
def test_refusals(options, cause, both_readers, tmp_path):
    with pytest.raises(MemprofError, match=f"app: .*{cause}"):
        chains(tmp_path, **options)
