"""Take ELF files apart and put them together with `struct`, independently of the reader."""

import struct

SECTION = struct.Struct("<IIQQQQIIQQ")
COMPRESSED = 0x800


def section_table(data):
    (start,), (count,) = struct.unpack_from("<Q", data, 40), struct.unpack_from("<H", data, 60)
    return start, start + count * SECTION.size


def section_extents(data):
    """Start and end of each section that has contents, by name."""
    start, end = section_table(data)
    rows = list(SECTION.iter_unpack(data[start:end]))
    names = data[rows[struct.unpack_from("<H", data, 62)[0]][4] :]
    return {
        names[name:].split(b"\0", 1)[0].decode(): (offset, offset + size)
        for name, kind, _, _, offset, size, *_ in rows
        if size and kind != 8
    }


def elf_bytes(sections, flags=0):
    """A shared library that consists of these sections."""
    names = b"\0" + b"".join(name.encode() + b"\0" for name in sections)
    body, table = names, [bytes(SECTION.size), SECTION.pack(0, 3, 0, 0, 64, len(names), 0, 0, 1, 0)]
    for name, data in sections.items():
        at = names.index(b"\0" + name.encode() + b"\0") + 1
        table.append(SECTION.pack(at, 1, flags, 0, 64 + len(body), len(data), 0, 0, 1, 0))
        body += data
    fields = (3, 62, 1, 0, 0, 64 + len(body), 0, 64, 56, 0, SECTION.size, len(table), 1)
    header = b"\x7fELF\2\1\1".ljust(16, b"\0") + struct.pack("<HHIQQQIHHHHHH", *fields)
    return header + body + b"".join(table)
