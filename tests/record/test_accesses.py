"""Access counts that are known by construction: from our runtime, and from LLVM's."""

import ctypes.util
import signal
from functools import cache

import pytest

from memprof.loading.loader import merge_inputs
from memprof.loading.reading import Reading
from tests.live.conftest import RELEASES
from tests.record.instrumented import access_counts, alone, assert_counts_as_named, instrumented
from tests.record.recording import BASICS, PROGRAMS, figures, record
from tests.support.cli import memprof
from tests.support.profiles import load
from tests.support.toolchain import call, missing, tool

BUILDS = pytest.mark.parametrize("options", [(), ("--fields",)], ids=["plain", "fields"])
NEIGHBOURS = {"busy": 800 * 50, "idle": 0}
LLVM_HISTOGRAM = ("-mllvm", "-memprof-histogram", "-mllvm", "-memprof-use-callbacks")


@pytest.fixture(scope="module")
def ours(tmp_path_factory):
    @cache
    def built(source, options, *more):
        return instrumented(tmp_path_factory.mktemp("ours"), source, *more, options=options)

    return built


def mibs_of(profile):
    return merge_inputs(Reading.of([str(profile)])).mibs


@BUILDS
@pytest.mark.parametrize("release", RELEASES)
def test_each_clang(probe, tmp_path, release, options):
    binary = instrumented(tmp_path, "accesses.c", options=options, release=release)
    assert_counts_as_named(record(probe, tmp_path / "heaps", binary), binary)
    mibs = mibs_of(tmp_path / "heaps")
    assert not mibs.has_capped_counts().any()
    assert mibs.histograms.values.max(initial=0) == (100_000 if options else 0)


@BUILDS
@pytest.mark.parametrize("allocator", ["c", "jemalloc", "tcmalloc", "mimalloc"])
def test_no_block_gets_a_neighbours_count(probe, ours, tmp_path, allocator, options):
    library = ctypes.util.find_library(allocator) or missing(allocator)
    linked = "-Wl,--no-as-needed", f"-l:{library}"
    known, hazards = ours("known.c", options, *linked), ours("hazards.c", options, *linked)
    assert access_counts(record(probe, tmp_path / "run", known, "neighbours"), known).items() >= (
        NEIGHBOURS.items()
    )
    assert access_counts(alone(tmp_path / "alone", hazards, "filled"), hazards)["idle"] == 0


def test_fortified_calls_count(probe, tmp_path):
    binary = instrumented(tmp_path, "accesses.c", "-D_FORTIFY_SOURCE=2")
    assert b"_chk" in call("nm", "-D", binary)
    assert_counts_as_named(record(probe, tmp_path / "heaps", binary), binary)


def test_densities_are_llvms(probe, ours, tmp_path):
    binary = ours("accesses.c", ())
    contexts = load(record(probe, tmp_path, binary), binaries=[binary]).contexts()
    (row,) = contexts.query("site == 'often_100001'").itertuples()
    density = 100_001 * 100 // 24
    assert (row.total_access_density, row.min_access_density) == (density, density)
    assert row.max_lifetime_access_density == density * 1000 // max(row.max_lifetime, 1)


@BUILDS
def test_forked_children_count_only_their_own_blocks(probe, ours, tmp_path, options):
    known = ours("known.c", options)
    found = figures(record(probe, tmp_path, known, "forks"), [known])
    assert found == BASICS | {
        "busy": (40, 4000, 3000, 4000, 80),  # the parent's come after its peak
        "in_child": (3, 600_000, 600_000, 600_000, 15),
    }


@BUILDS
@pytest.mark.parametrize(
    ("scene", "site", "count"),
    [
        ("guarded", "guarded", 2 * 40 * 512),
        ("grown", "grown", 8000),
        ("refused", "refused", 2),
        ("wild", "wild", 0),
        ("locked", "refused", 2),
    ],
)
def test_hazards(probe, ours, tmp_path, options, scene, site, count):
    binary = ours("hazards.c", options)
    assert access_counts(record(probe, tmp_path, binary, scene), binary)[site] == count


@BUILDS
def test_threads_go_on_during_a_dump_and_the_exit(ours, tmp_path, options):
    binary = ours("hazards.c", options)
    for attempt in range(10):
        folder = alone(tmp_path / str(attempt), binary, "threads")
    blocks, accesses = figures(folder, [binary], ["alloc_count", "total_access_count"])["churned"]
    assert blocks > 100 and 2 * (blocks - 3) <= accesses <= 2 * blocks


def test_the_counts_of_live_blocks_die_with_a_killed_process(probe, ours, tmp_path):
    known = ours("known.c", ("--fields",))
    record(probe, tmp_path, known, "end", "kill", status=-signal.SIGKILL)
    counts = load(tmp_path, binaries=[known]).contexts().set_index("site").total_access_count
    assert counts["large_freed"] == 3 and counts.isna()["large_kept"]


@BUILDS
@pytest.mark.parametrize("is_preloaded", [True, False])
def test_a_plug_in_of_a_program_that_is_not_instrumented(
    probe, ours, tmp_path, options, is_preloaded
):
    library, host = ours("counted_library.c", options, "-shared", "-fPIC"), tmp_path / "host"
    call(tool("cc"), "-DHOST", PROGRAMS / "counted_library.c", "-ldl", "-o", host)
    folder = tmp_path / "heaps"
    record(probe, folder, host, library) if is_preloaded else alone(folder, host, library)
    assert access_counts(folder, host, library)["in_library"] == 5


@pytest.mark.filterwarnings("ignore:.*too large for a histogram")
def test_huge_blocks_lose_only_their_histograms(probe, ours, tmp_path, monkeypatch):
    monkeypatch.setattr("memprof.formats.recording.accesses.MOST_CELLS", 100_000)
    known = ours("known.c", ("--fields",))
    result = memprof("top", record(probe, tmp_path, known), "-b", known, "--json")
    counts = {row["name"]: row["total_access_count"] for row in result.json()["rows"]}
    assert "1.9 MiB or more are too large" in result.stderr and counts["large_freed"] == 3
    assert sorted(mibs_of(tmp_path).histograms.lengths) == [0, 88, 625, 37_500]


def test_the_runtimes_own_lookups_are_not_recorded(probe, ours, tmp_path):
    known = ours("known.c", ())
    assert figures(record(probe, tmp_path, known), [known]) == BASICS


def shared_runtime(release):
    folder = call(tool("clang", release), "-print-resource-dir").decode().strip()
    return "-shared-libsan", f"-Wl,-rpath,{folder}/lib/linux"


@pytest.mark.parametrize("is_shared", [False, True], ids=["static", "shared"])
@pytest.mark.parametrize("release", RELEASES)
def test_each_runtime_of_llvms(probe, program, tmp_path, release, is_shared):
    known = program("known.c", *(shared_runtime(release) if is_shared else ()), release=release)
    basics = figures(record(probe, tmp_path / "basics", known), [known])
    assert basics.items() >= BASICS.items()
    counts = access_counts(record(probe, tmp_path / "neighbours", known, "neighbours"), known)
    assert counts.items() >= NEIGHBOURS.items()


@pytest.mark.parametrize("release", [n for n in RELEASES if n >= 19])
def test_llvms_histograms_are_known_to_be_capped(probe, program, tmp_path, release):
    known = program("known.c", *LLVM_HISTOGRAM, release=release)
    cells = load(record(probe, tmp_path / "basics", known), binaries=[known]).histograms()
    assert (cells.offset.max(), cells.access_count.max()) == (2_000_000 - 8, 7)
    assert mibs_of(tmp_path / "basics").has_capped_counts().all()
    if release > 19:  # whose blocks of different sizes share cells
        record(probe, tmp_path / "neighbours", known, "neighbours")
        assert access_counts(tmp_path / "neighbours", known) == NEIGHBOURS


def test_our_library_in_a_program_with_llvms_runtime(probe, ours, program, tmp_path):
    library = ours("counted_library.c", (), "-shared", "-fPIC")
    host = program("counted_library.c", "-DHOST", "-DLINKED", str(library))
    assert access_counts(record(probe, tmp_path, host), host, library)["in_library"] == 5
