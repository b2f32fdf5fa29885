import os
import warnings
from concurrent.futures import ThreadPoolExecutor

import pytest

import memprof as api
from memprof.symbols import cache, cached_chains, dwarf
from memprof.symbols.binaries import Binaries, Match
from memprof.symbols.cache import Cache
from memprof.symbols.elf.file import ElfFile
from tests.support.cli import memprof
from tests.symbols.builds import FIXTURES
from tests.symbols.record import recorded_answers
from tests.symbols.sites import RUN, SHOP, by_id, named, place, top

pytestmark = pytest.mark.usefixtures("own_folders")


@pytest.fixture
def asked(monkeypatch):
    """The addresses that were looked up in DWARF."""
    addresses, symbolize = [], dwarf.symbolize

    def spy(elf, wanted, **options):
        addresses.extend(wanted)
        return symbolize(elf, wanted, **options)

    monkeypatch.setattr(dwarf, "symbolize", spy)
    return addresses


@pytest.fixture
def entries(tmp_path):
    return lambda: sorted(tmp_path.glob("cache/memprof/symbols/*"))


def chains_of(path, addresses):
    binaries = Binaries([path])
    match = Match(tuple(binaries.named))
    return binaries.symbolize(match, binaries.open_dwarf(match), addresses)


@pytest.mark.parametrize("command", [["top", "--json"], ["show"]])
def test_the_second_time_reads_no_dwarf(command, asked, shop):
    first = memprof(*command, RUN, "-b", shop)
    assert asked
    asked.clear()
    assert memprof(*command, RUN, "-b", shop) == first
    assert not asked


@pytest.mark.parametrize(("limit", "again"), [(10_000, 0), (100, 50)])
def test_only_new_addresses_are_looked_up(limit, again, asked, monkeypatch):
    monkeypatch.setattr(cached_chains, "MAX_ADDRESSES", limit)
    addresses, theirs = recorded_answers("gmlt")
    chains_of(FIXTURES / "gmlt", addresses[:100])
    assert chains_of(FIXTURES / "gmlt", addresses[50:]) == theirs[50:]
    assert asked == addresses
    kept = chains_of(FIXTURES / "gmlt", addresses)
    assert kept == theirs
    assert len(asked) == len(addresses) + again
    assert {frame.file.entry for chain in kept for frame in chain} >= {"main.cpp"}


def test_turned_off(entries, asked, shop, monkeypatch):
    top("-b", shop, "--no-cache")
    monkeypatch.setenv("MEMPROF_NO_CACHE", "1")
    with warnings.catch_warnings(action="ignore"):
        api.load(RUN, binaries=shop)
    assert not entries()
    monkeypatch.setenv("MEMPROF_NO_CACHE", "0")
    top("-b", shop)
    assert entries()
    asked.clear()
    top("-b", shop, "--no-cache")
    assert asked


@pytest.mark.parametrize("damage", ["empty", "cut", "flipped", "another's", "folder"])
def test_a_damaged_entry_is_ignored(damage, entries, shop):
    chains_of(FIXTURES / "gmlt", recorded_answers("gmlt")[0])
    (other,) = entries()
    sound = top("-b", shop)
    for entry in set(entries()) - {other}:
        data = entry.read_bytes()
        flipped = data[:50] + bytes([data[50] ^ 1]) + data[51:]
        contents = {"cut": data[:-1], "flipped": flipped, "another's": other.read_bytes()}
        entry.write_bytes(contents.get(damage, b""))
        if damage == "folder":
            entry.unlink()
            entry.mkdir()
    assert top("-b", shop) == sound


@pytest.mark.parametrize(("module", "name"), [(cache, "VERSION"), (cached_chains, "FORMAT")])
def test_an_entry_of_another_release_is_ignored(module, name, asked, shop, monkeypatch):
    top("-b", shop)
    asked.clear()
    monkeypatch.setattr(module, name, "next")
    top("-b", shop)
    assert asked


def test_no_folder_for_it(shop, save):
    save("a file in the way", "cache")
    assert top("-b", shop) == top("-b", shop, "--no-cache")


def test_a_stripped_binary_hides_no_later_debug_file(parts, tmp_path):
    assert not named("-b", parts / "shop.stripped")
    debug = place(parts / "shop.debug", by_id(tmp_path / "root/usr/lib/debug", SHOP / "shop"))
    assert "load_orders()" in named("-b", parts / "shop.stripped")
    debug.unlink()
    assert not named("-b", parts / "shop.stripped")


def test_edited_debug_information_of_the_same_build(shop):
    assert "load_orders()" in named("-b", shop)
    before = shop.stat()
    shop.write_bytes(shop.read_bytes().replace(b"load_orders", b"load_others"))
    os.utime(shop, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert "load_others()" in named("-b", shop)


def test_a_missing_dwo_file_is_not_remembered(tmp_path):
    app, (addresses, theirs) = place(FIXTURES / "dwo", tmp_path / "dwo"), recorded_answers("dwo")
    for _ in range(2):
        with pytest.warns(api.MemprofWarning, match="is missing"):
            assert not any(chains_of(app, addresses))
    for name in ("dwo-main.dwo", "dwo-store.dwo"):
        place(FIXTURES / name, tmp_path / name)
    assert chains_of(app, addresses) == theirs


@pytest.mark.parametrize("limit", [("MAX_BYTES", 5500), ("MAX_ENTRIES", 5)])
def test_the_entries_used_longest_ago_make_room(limit, entries, monkeypatch):
    monkeypatch.setattr(cache, *limit)
    elf = ElfFile(FIXTURES / "gmlt")
    for number in range(12):
        Cache().write(elf, f"fact-{number}", os.urandom(850).hex())
        for entry in entries():
            os.utime(entry, (0, entry.stat().st_mtime - 60))
        assert Cache().read(elf, "fact-0")
    assert len(entries()) == 5
    assert Cache().read(elf, "fact-11")
    assert not Cache().read(elf, "fact-1")


def test_commands_at_once_see_only_whole_entries(entries):
    elf = ElfFile(FIXTURES / "gmlt")

    def write_and_read(number):
        Cache().write(elf, "fact-1", [number] * 20_000)
        return len(set(Cache().read(elf, "fact-1")))

    with ThreadPoolExecutor(8) as threads:
        assert set(threads.map(write_and_read, range(40))) == {1}
    assert len(entries()) == 1
