"""The committed binaries against llvm-symbolizer's recorded answers. Needs no toolchain."""

import gc
import hashlib
import os
import shutil

import pytest

from memprof import MemprofError, MemprofWarning
from memprof.symbols.dwarf import symbolize
from memprof.symbols.dwarf.sections import Sections
from memprof.symbols.dwarf.units import DebugInfo
from memprof.symbols.elf.file import ElfFile
from tests.symbols.builds import FIXTURES, RECORDED
from tests.symbols.oracle import differences
from tests.symbols.record import recorded_answers
from tests.symbols.surgery import section_extents

pytestmark = pytest.mark.filterwarnings("error")

SAME_CODE_AS = {"dwz": "gcc", "zdebug": "gcc", "stripped.debug": "gmlt"}


def assert_as_recorded(name, path, **options):
    build = SAME_CODE_AS.get(name, name)
    addresses, theirs = recorded_answers(build)
    assert max(map(len, theirs)) >= 3
    ours = symbolize(ElfFile(path), addresses, **options)
    assert differences(addresses, ours, theirs, decl_files=build != "gcc")[:3] == []


def copy(folder, *names):
    folder.mkdir(exist_ok=True)
    for name in names:
        shutil.copyfile(FIXTURES / name, folder / name)
    return folder / names[0]


@pytest.mark.parametrize("name", [*RECORDED, *SAME_CODE_AS])
def test_every_address(name, both_readers):
    assert_as_recorded(name, FIXTURES / name)


@pytest.mark.parametrize("name", ["gmlt", "lto", "gcc"])
def test_answer_does_not_depend_on_the_other_addresses(name):
    elf, addresses = ElfFile(FIXTURES / name), recorded_answers(name)[0]
    together = symbolize(elf, addresses)
    assert [symbolize(elf, [address])[0] for address in addresses[::23]] == together[::23]


def test_gcc_functions_have_a_decl_file():
    chains = symbolize(ElfFile(FIXTURES / "gcc"), recorded_answers("gcc")[0])
    files = {frame.function: frame.decl_file for chain in chains for frame in chain}
    assert files["take"].endswith("store.cpp")
    assert files["_ZN5store4PoolIlE4pushEl"].endswith("include/pool.h")


@pytest.mark.parametrize(("name", "has_checksums"), [("zlib", True), ("dwarf4", False)])
def test_checksums_of_source_files(name, has_checksums):
    checksums = DebugInfo(Sections(ElfFile(FIXTURES / name))).unit(0).line_header.checksums
    assert bool(checksums) == has_checksums
    for path, checksum in checksums.items():
        assert checksum == hashlib.md5((FIXTURES / "src" / path).read_bytes()).digest()


def test_nothing_to_name():
    assert symbolize(ElfFile(FIXTURES / "stripped"), [0x400]) == [()]
    assert symbolize(ElfFile(FIXTURES / "gmlt"), [-1, 0, 2**64 - 1, 2**64]) == [()] * 4
    assert symbolize(ElfFile(FIXTURES / "gmlt"), []) == []


@pytest.mark.parametrize(
    ("name", "companions"),
    [("dwo", ["dwo-main.dwo", "dwo-store.dwo"]), ("dwp", ["dwp.dwp"]), ("dwz", ["dwz.sup"])],
)
def test_companions_are_missed_aloud_and_found_in_a_folder(name, companions, tmp_path):
    binary = copy(tmp_path / "bin", name)
    copy(tmp_path / "elsewhere", *companions)
    with pytest.warns(MemprofWarning, match="in 2 units: .* is missing") as caught:
        chains = symbolize(ElfFile(binary), recorded_answers(SAME_CODE_AS.get(name, name))[0])
    assert len(caught) == 1
    assert not any(chains)
    assert_as_recorded(name, binary, folders=[str(tmp_path / "elsewhere")])


def test_stale_dwo_is_not_used(tmp_path):
    binary = copy(tmp_path, "dwo", "dwo-store.dwo")
    shutil.copyfile(FIXTURES / "dwo-store.dwo", tmp_path / "dwo-main.dwo")
    with pytest.warns(MemprofWarning, match="1 unit: .*dwo-main.dwo is from another build"):
        chains = symbolize(ElfFile(binary), recorded_answers("dwo")[0])
    names = {chain[-1].function for chain in chains if chain}
    assert "take" in names
    assert "main" not in names


def test_dwo_files_do_not_stay_open():
    elf, addresses = ElfFile(FIXTURES / "dwo"), recorded_answers("dwo")[0]
    gc.disable()
    try:
        before = len(os.listdir("/dev/fd"))
        symbolize(elf, addresses)
        assert len(os.listdir("/dev/fd")) == before
    finally:
        gc.enable()


def test_only_units_that_are_hit_are_read(tmp_path):
    data = bytearray((FIXTURES / "gmlt").read_bytes())
    data[section_extents(data)[".debug_info"][1] - 1] = 0x7F  # in the second unit
    (tmp_path / "app").write_bytes(data)
    addresses, chains = recorded_answers("gmlt")
    by_name = {chain[-1].function: at for at, chain in zip(addresses, chains, strict=True) if chain}
    assert symbolize(ElfFile(tmp_path / "app"), [by_name["main"]])[0][-1].function == "main"
    with pytest.raises(MemprofError, match=r"app: damaged DWARF in the unit at offset 0x.*127"):
        symbolize(ElfFile(tmp_path / "app"), [by_name["take"]])
