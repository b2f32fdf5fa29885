import shutil

import pytest

from memprof import MemprofWarning
from memprof.symbols.elf.file import ElfFile
from memprof.symbols.find.debugfiles import debug_file_by_id, find_debug_file
from tests.symbols.builds import FIXTURES

pytestmark = pytest.mark.filterwarnings("error")

BUILD_ID = ElfFile(FIXTURES / "stripped").build_id
BY_ID = f"symbols/.build-id/{BUILD_ID.hex()[:2]}/{BUILD_ID.hex()[2:]}.debug"


def place(name, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    return shutil.copyfile(FIXTURES / name, path)


@pytest.fixture
def binary(tmp_path):
    return ElfFile(place("stripped", tmp_path / "bin" / "app"))


@pytest.mark.parametrize(
    "where",
    [
        BY_ID,
        "bin/stripped.debug",
        "bin/.debug/stripped.debug",
        "symbols/stripped.debug",
        "symbols/{root}/bin/stripped.debug",
    ],
)
def test_places(where, binary, tmp_path):
    folders = [str(tmp_path / "symbols")]
    assert find_debug_file(binary, folders) is None
    path = place("stripped.debug", tmp_path / where.format(root=tmp_path))
    assert find_debug_file(binary, folders).path == str(path)


def test_by_id_alone(tmp_path):
    place("stripped.debug", tmp_path / BY_ID)
    assert debug_file_by_id(BUILD_ID, [str(tmp_path / "symbols")]).has_dwarf
    assert debug_file_by_id(b"", [str(tmp_path / "symbols")]) is None


@pytest.mark.parametrize("where", [BY_ID, "bin/stripped.debug"])
@pytest.mark.parametrize(
    ("name", "cause"), [("dwarf4", "another build"), ("src/main.cpp", "not an ELF")]
)
def test_wrong_file_is_passed_over_aloud(where, name, cause, binary, tmp_path):
    place(name, tmp_path / where)
    with pytest.warns(MemprofWarning, match=cause):
        assert find_debug_file(binary, [str(tmp_path / "symbols")]) is None
