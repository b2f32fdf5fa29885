import pytest

from memprof.symbols.dwarf import scope_ranges, walk
from tests.support.toolchain import call, tool
from tests.symbols.sites import SHOP, place


def read_in_bulk(monkeypatch):
    """Read small files as large ones are read, with run-ups so short that many go astray."""
    monkeypatch.setattr(walk, "STRETCH_BYTES", 23)
    monkeypatch.setattr(walk, "RUN_UP_BYTES", 20)
    monkeypatch.setattr(walk, "MIN_WALKERS", 1)
    monkeypatch.setattr(scope_ranges, "MIN_ENTRIES", 1)


@pytest.fixture(params=["alone", "in bulk"])
def both_readers(request, monkeypatch):
    if request.param == "in bulk":
        read_in_bulk(monkeypatch)


@pytest.fixture
def own_folders(monkeypatch, tmp_path):
    """An empty system under `root`, and an empty cache under `cache`."""
    monkeypatch.setenv("MEMPROF_SYSROOT", str(tmp_path / "root"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.delenv("LD_LIBRARY_PATH", raising=False)


@pytest.fixture
def shop(own_folders, tmp_path):
    """The shop's program, with none of its libraries near."""
    return place(SHOP / "shop", tmp_path / "app" / "bin" / "shop")


@pytest.fixture(scope="session")
def parts(tmp_path_factory):
    """A folder with NAME.debug and NAME.stripped for the shop's program and its library."""
    folder = tmp_path_factory.mktemp("parts")
    for name in ("shop", "libstore.so"):
        call(tool("objcopy"), "--only-keep-debug", SHOP / name, folder / f"{name}.debug")
        call(tool("objcopy"), "--strip-all", SHOP / name, folder / f"{name}.stripped")
    return folder
