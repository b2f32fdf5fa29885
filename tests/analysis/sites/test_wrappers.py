"""Wrappers and their look-alikes, in programs/wrappers.c."""

from dataclasses import replace
from pathlib import Path

import pytest

from memprof.analysis.sites.attribution import attribute
from memprof.analysis.sites.wrappers import wrapper_names
from memprof.loading.loader import attach_binaries, merge_inputs
from memprof.loading.reading import Reading
from memprof.symbols.binaries import Binaries
from tests.support.cli import memprof
from tests.support.dumps import context, dump
from tests.support.profiles import RUNS, SHOP, sites, top
from tests.support.profiles import load as load_profile
from tests.support.toolchain import build, record

SOURCE = Path(__file__).with_name("programs") / "wrappers.c"
WRAPPERS = "counted grab hook_target inlined resize through_hook with_header zeroed".split()  # noqa: SIM905
USERS_OF_BLOCKS = ("filled", "alloc_painted", "list_malloc", "buffer_realloc", "inlined_and_marked")


def recorded(folder, *flags):
    binary = build(SOURCE, folder / "app", *flags)
    return record(binary, folder / "app.raw"), "-b", binary


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return recorded(tmp_path_factory.mktemp("wrappers"))


@pytest.mark.parametrize(
    "flags",
    [["-O0"], ["-O1"], ["-O2"], ["-O2", "-g", "-mllvm", "-memprof-histogram"]],
    ids=" ".join,
)
def test_wrappers_are_found_and_nothing_else(tmp_path, flags):
    assert top(*recorded(tmp_path, *flags))["wrappers"] == WRAPPERS


@pytest.mark.parametrize("level", ["-O0", "-O1", "-O2"])
def test_a_wrapper_may_align_its_block_or_pass_it_through_a_function(tmp_path, level):
    binary = build(SOURCE.with_name("aligned.c"), tmp_path / "app", level)
    found = sites(top(record(binary, tmp_path / "app.raw"), "-b", binary))
    counts = {name: count for name, (count, _) in found.items() if count and name.isidentifier()}
    assert counts == {"small": 7, "large": 7, "aligned_record": 2}


def test_their_callers_become_the_sites(run):
    assert sites(top(*run, "--no-through-wrappers"))["grab"] == (12, 5 * 21_000 + 2 * 16 + 2 * 48)
    found = sites(top(*run))
    assert (found["small"], found["large"]) == ((5, 5016), (5, 100_016))
    assert {found[name] for name in USERS_OF_BLOCKS} == {(2, 21_000)}
    assert found["new_node"] == (2, 96) and found.keys().isdisjoint(WRAPPERS)


def test_the_first_screen_names_the_wrappers_that_it_looked_through(run):
    table, note = memprof("top", *run).text.split("Wrappers are charged to their callers: ")
    assert "large" in table and "grab" not in table and note.startswith("grab, ")
    direct = memprof("top", *run, "--no-through-wrappers").text
    assert "grab" in direct and "large" not in direct and "Wrappers" not in direct
    assert "Wrappers" not in memprof("top", RUNS[0], "-b", SHOP).text


@pytest.mark.parametrize("option", [{}, {"through_wrappers": False}])
def test_the_api_has_the_same_sites_in_every_table(run, option):
    profile = load_profile(run[0], run[2])
    contexts, frames = profile.contexts(**option), profile.frames(**option)
    assert ("grab" in set(contexts.site)) == bool(option) == ("large" not in set(contexts.site))
    assert frames[frames.role == "site"].function.tolist() == contexts.site.tolist()
    assert set(frames[frames.function == "grab"].role) == {"site" if option else "wrapper"}
    rows = profile.top(**option)
    assert set(rows[rows.total_size > 0].name) == set(contexts.site)


def test_a_snapshot_and_the_cache_give_the_same(run, tmp_path):
    memprof("merge", *run, "-o", tmp_path / "app.parquet")
    for words in ([tmp_path / "app.parquet"], run, [*run, "--no-cache"]):
        assert top(*words)["wrappers"] == WRAPPERS


def test_diff_and_export_go_through_them(run, tmp_path):
    grown, _, binary = recorded(tmp_path, "-DGROWN")
    words = ("diff", run[0], grown, "-b", run[2], "-b", binary, "--json")
    rows = memprof(*words).json()["rows"]
    expected = {"large": 50_000, **dict.fromkeys(USERS_OF_BLOCKS, 10_000)}
    assert {row["name"]: row["delta_total_size"] for row in rows} == expected

    words = ("export", *run, "--format", "folded", "-o", "-")
    lines = memprof(*words, "--focus", "^small$", "--hide", "^main$|libc|_start").text.splitlines()
    assert [line for line in lines if line.endswith("small 5016")] and "large" not in str(lines)


def test_without_the_code_a_name_must_say_so(run):
    heap = attach_binaries(merge_inputs(Reading.of([str(run[0])])), Binaries([run[2]]))

    def wrappers(**names):
        chains = tuple(
            tuple(
                f._replace(block_use=0, function=names.get(f.function, f.function)) for f in chain
            )
            for chain in heap.locations.chains
        )
        unread = replace(heap, locations=replace(heap.locations, chains=chains))
        return wrapper_names(attribute(unread))

    plain = {"alloc_painted": "painted", "list_malloc": "new_list", "buffer_realloc": "reserve"}
    assert wrappers(**plain) == []
    assert wrappers(**plain, grab="xmalloc", zeroed="mem_alloc0") == ["mem_alloc0", "xmalloc"]
    assert wrappers(**plain, zeroed="xcalloc") == []  # its blocks come through no wrapper


@pytest.mark.parametrize(("sizes", "count"), [(range(8, 72, 8), 1), ([24] * 8, 0)])
def test_without_names_many_callers_with_their_own_sizes_must(save, sizes, count):
    contexts = [
        context(0x1100, 0x1200, 0x2000 + n, 0x1300, total_size=size, min_size=size, max_size=size)
        for n, size in enumerate(sizes)
    ]
    assert len(top(save(dump(contexts)))["wrappers"]) == count
