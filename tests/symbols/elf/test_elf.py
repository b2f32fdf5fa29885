import gc
import os
import struct
import zlib

import pytest

from memprof import MemprofError
from memprof.symbols.elf.file import ElfFile
from memprof.symbols.elf.symtab import symbol_names
from tests.symbols.builds import FIXTURES
from tests.symbols.surgery import COMPRESSED, elf_bytes, section_extents

SOUND = (FIXTURES / "gmlt").read_bytes()


def opened(tmp_path, data):
    (tmp_path / "app").write_bytes(data)
    return ElfFile(tmp_path / "app")


@pytest.mark.parametrize(
    ("name", "position_independent", "is_program", "has_dwarf"),
    [
        ("gmlt", True, True, True),
        ("dwarf4", False, True, True),
        ("gcc", True, False, True),
        ("zdebug", True, False, True),
        ("stripped", True, True, False),
        ("stripped.debug", True, True, True),
    ],
)
def test_kind_of_file(name, position_independent, is_program, has_dwarf):
    with ElfFile(FIXTURES / name) as elf:
        found = (elf.position_independent, elf.is_program, elf.has_dwarf)
    assert found == (position_independent, is_program, has_dwarf)


def test_segments_lead_to_the_code():
    with ElfFile(FIXTURES / "lto") as elf:
        (code,) = [segment for segment in elf.segments if segment.executable]
        text = bytes(elf.section(".text"))
        assert code.offset % 4096, "lld does not align the code to a page"
        assert elf.read(elf.section_address(".text") - code.vaddr + code.offset, len(text)) == text
        assert elf.section(".absent") is elf.section_address(".absent") is None
        with pytest.raises(MemprofError, match="outside the file"):
            elf.read(elf.size - 1, 2)


def test_build_id_needs_no_section_headers(tmp_path):
    start, end = section_extents(SOUND)[".note.gnu.build-id"]
    headless = SOUND[:40] + bytes(8) + SOUND[48:]
    assert opened(tmp_path, SOUND).build_id == SOUND[start + 16 : end]
    assert opened(tmp_path, headless).build_id == SOUND[start + 16 : end]


def test_closing_releases_the_file():
    gc.collect()  # files that other tests left open
    before = len(os.listdir("/dev/fd"))
    files = [ElfFile(FIXTURES / "zlib") for _ in range(5)]
    for elf in files:
        elf.section(".debug_info")
        elf.close()
    assert len(os.listdir("/dev/fd")) == before


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "not an ELF file"),
        (b"#!/bin/sh\n", "not an ELF file"),
        (SOUND[:4] + b"\1" + SOUND[5:], "32-bit"),
        (SOUND[:5] + b"\2" + SOUND[6:], "big-endian"),
        (SOUND[:4], "cut-off"),
        (SOUND[:30], "cut-off"),
        (SOUND[:-1], "cut-off.*offset 0x"),
    ],
    ids=range(7),
)
def test_bad_file(data, cause, tmp_path):
    with pytest.raises(MemprofError, match=f"app: .*{cause}"):
        opened(tmp_path, data)


def test_what_is_no_file(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    for name, cause in (("pipe", "regular file"), ("absent", "check the path"), (".", "directory")):
        with pytest.raises(MemprofError, match=cause):
            ElfFile(tmp_path / name)


def compressed(tmp_path, size, stream, method=1):
    data = struct.pack("<IIQQ", method, 0, size, 1) + stream
    return opened(tmp_path, elf_bytes({".debug_info": data}, COMPRESSED)).section(".debug_info")


def test_compressed_section_of_several_long_frames(tmp_path):
    noise = os.urandom(200_000)
    assert compressed(tmp_path, 400_000, zlib.compress(noise) * 2) == noise * 2


@pytest.mark.parametrize(
    ("size", "stream", "method", "cause"),
    [
        (5 << 30, zlib.compress(b"x"), 1, "over the limit of 4.0 GiB"),
        (3 << 30, zlib.compress(b"x"), 1, "does not decompress to"),
        (10, zlib.compress(bytes(1 << 20)), 1, "does not decompress to"),
        (3, zlib.compress(b"abc")[:-2], 1, "cut off"),
        (3, b"nonsense", 2, "cannot be decompressed"),
        (3, b"abc", 9, "method 9"),
    ],
    ids=range(6),
)
def test_bad_compressed_section(size, stream, method, cause, tmp_path):
    with pytest.raises(MemprofError, match=cause):
        compressed(tmp_path, size, stream, method)


def with_symbols(tmp_path, **tables):
    """A symbol is a name, an address, a size and its st_info."""
    sections = {}
    for table, symbols in tables.items():
        strings, rows = b"\0", b""
        for name, address, size, info in symbols:
            rows += struct.pack("<IBBHQQ", len(strings), info, 0, bool(address), address, size)
            strings += name.encode() + b"\0"
        sections |= {f".{table}": rows, ".strtab" if table == "symtab" else ".dynstr": strings}
    return opened(tmp_path, elf_bytes(sections))


LOCAL, GLOBAL, WEAK, OBJECT = 0x02, 0x12, 0x22, 0x11


def test_symbol_must_cover_the_address(tmp_path):
    symbols = [
        ("whole", 100, 50, GLOBAL),
        ("part", 110, 5, LOCAL),
        ("data", 200, 8, OBJECT),
        ("sizeless", 300, 0, GLOBAL),
    ]
    elf = with_symbols(tmp_path, symtab=symbols, dynsym=[("exported", 400, 4, GLOBAL)])
    expected = {99: "", 100: "whole", 114: "part", 115: "whole", 149: "whole", 150: "", 200: ""}
    expected |= {300: "sizeless", 301: "", 403: "exported", 2**64 - 1: ""}
    assert symbol_names(elf, list(expected)) == list(expected.values())
    assert symbol_names(elf, []) == []


@pytest.mark.parametrize(
    "aliases",
    [
        {"strdup": WEAK, "__GI___strdup": LOCAL, "__strdup": GLOBAL},
        {"malloc": WEAK, "__interceptor_malloc": GLOBAL},
        {"fclose@@GLIBC_2.2.5": GLOBAL, "_IO_fclose@@GLIBC_2.2.5": GLOBAL},
        {"newer@@V2": GLOBAL, "old@V1": GLOBAL},
    ],
)
def test_best_known_alias_wins_in_any_order(aliases, tmp_path):
    symbols = [(name, 16, 8, info) for name, info in aliases.items()]
    for order in (symbols, symbols[::-1]):
        elf = with_symbols(tmp_path, symtab=order)
        assert symbol_names(elf, [20]) == [symbols[0][0].split("@")[0]]


def test_symbols_of_a_real_binary():
    with ElfFile(FIXTURES / "gmlt") as elf:
        names = set(symbol_names(elf, range(0x1000)))
    assert {"take", "give", "main"} <= names
    assert not {"__interceptor_take", "__GI_give"} & names
