import shutil
from contextlib import suppress

import pytest

from memprof import MemprofError
from memprof.symbols.dwarf import symbolize
from memprof.symbols.elf.file import ElfFile
from tests.support.fuzz import fuzz
from tests.symbols.builds import FIXTURES
from tests.symbols.conftest import read_in_bulk
from tests.symbols.oracle import code_addresses
from tests.symbols.surgery import section_extents

BINARIES = ("gmlt", "dwarf4", "dwarf64", "lto", "gcc", "dwo", "dwp", "dwp4", "dwz")
COMPANIONS = {"dwo-main.dwo": "dwo", "dwp.dwp": "dwp", "dwp4.dwp": "dwp4", "dwz.sup": "dwz"}


def debug_sections(data):
    return [extent for name, extent in section_extents(data).items() if "debug" in name]


def outcome(elf, addresses):
    with suppress(MemprofError):
        return symbolize(elf, addresses)


def test_damaged_dwarf(tmp_path):
    """The damaged file is a binary, or one that the binary's DWARF leads to. Both ways of
    reading must agree on it."""
    shutil.copytree(FIXTURES, tmp_path, dirs_exist_ok=True)
    binary_of = {name: name for name in BINARIES} | COMPANIONS
    names = list(binary_of)
    addresses = {name: code_addresses(FIXTURES / name, step=5) for name in BINARIES}
    # A sample's number travels in the last byte of the ELF identification, which is padding.
    samples = [bytearray((FIXTURES / name).read_bytes()) for name in names]
    for number, sample in enumerate(samples):
        sample[15] = number

    def parse(data):
        name = names[data[15]]
        (tmp_path / name).write_bytes(data)
        try:
            with ElfFile(tmp_path / binary_of[name]) as elf:
                alone = outcome(elf, addresses[binary_of[name]])
                with pytest.MonkeyPatch.context() as patch:
                    read_in_bulk(patch)
                    assert outcome(elf, addresses[binary_of[name]]) == alone
        finally:
            shutil.copyfile(FIXTURES / name, tmp_path / name)

    fuzz([bytes(sample) for sample in samples], parse, debug_sections, examples=300)
