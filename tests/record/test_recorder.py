"""The recorder, preloaded by hand into programs whose heaps are known by construction."""

import os
import resource
import subprocess

import numpy as np
import pytest

from memprof.formats.recording.as_dump import dump_of
from memprof.record.live_blocks import live_block_batches
from memprof.schemas.recording import Flag
from tests.live.conftest import RELEASES
from tests.record.plain import ALLOCATORS, linked_with, recording_in
from tests.record.recording import BASICS, FIGURES, by_hand, figures, processes, record
from tests.support.cli import memprof, refusal
from tests.support.profiles import load
from tests.support.toolchain import call

SIZES = FIGURES[:4]
BASIC_SIZES = {site: values[:4] for site, values in BASICS.items()}
STANDARD = {"malloc", "calloc", "realloc", "reallocarray", "memalign", "aligned_alloc", "valloc"}
STANDARD |= {"posix_memalign", "strdup", "new", "array_new", "nothrow_new", "aligned_new"}
EXTENSIONS = {
    "glibc": set(),
    "jemalloc": {"mallocx", "rallocx"},
    "tcmalloc_minimal": {"tc_malloc", "tc_realloc"},
    "mimalloc": {"mi_zalloc", "mi_strdup", "mi_heap"},
}

each_allocator = pytest.mark.parametrize("allocator", ALLOCATORS)


def sizes(folder, *binaries):
    return figures(folder, binaries, SIZES)


@each_allocator
def test_sizes_peaks_and_resizes(probe, plain, tmp_path, allocator):
    known = plain("known.c", *linked_with(allocator))

    def scene(name):
        return sizes(record(probe, tmp_path / name, known, name), known)

    assert BASIC_SIZES.items() <= scene("basics").items()
    assert scene("growing")["grown"] == (300, 10_000 * 300 * 301 // 2, 3_000_000, 3_000_000)
    assert scene("threads")["in_thread"] == (800, 800_000, 800_000, 0)
    small = 64 * (2**12 - 1)
    live = small + 12 * 2**20
    assert scene("aligned")["aligned"] == (36, small + 24 * 2**20, live + 2**20, live)


@each_allocator
@pytest.mark.parametrize("binding", ["lazy", "now"])
def test_each_entry_point_is_counted_once_and_answers_as_bare(
    probe, plain, tmp_path, allocator, binding
):
    binary = plain("entry_points.cpp", "-std=c++17", f"-Wl,-z,{binding}", *linked_with(allocator))
    assert call(binary, env=by_hand(probe, tmp_path)) == call(binary)
    profile = load(tmp_path, binaries=[binary])
    frames = profile.frames().query("function.str.startswith('by_')")
    contexts = profile.contexts().query("max_size == 1000").merge(frames[["context", "function"]])
    sums = contexts.groupby("function", observed=True)[["alloc_count", "live_size"]].sum()
    expected = {f"by_{name}": [2, 1000] for name in STANDARD | EXTENSIONS[allocator]}
    assert dict(zip(sums.index, sums.values.tolist(), strict=True)) == expected
    assert profile.contexts().query("max_size == 10").live_size.sum() == 0

    leaves = profile.frames().query("depth == 0").set_index("context").function
    called = dict(zip(contexts.function, leaves[contexts.context], strict=True))
    assert [called[f"by_{name}"].partition("(")[0] for name in ("calloc", "new", "array_new")] == [
        "calloc",
        "operator new",
        "operator new[]",
    ]


def test_a_c_program_has_exactly_its_own_blocks(probe, plain, tmp_path):
    known = plain("known.c")
    assert sizes(record(probe, tmp_path, known), known) == BASIC_SIZES


def test_either_file_or_both_give_the_profile_once(probe, plain, tmp_path):
    known = plain("known.c")
    placeholder, recording = sorted(record(probe, tmp_path, known).iterdir())
    for given in ([placeholder], [recording], [placeholder, recording]):
        assert sizes(given, known) == BASIC_SIZES
    recording.unlink()
    assert "is a placeholder" in refusal("top", placeholder)


@each_allocator
@pytest.mark.parametrize("seed", range(3))
def test_the_peak_of_threads_is_the_one_in_the_programs_books(
    probe, plain, tmp_path, seed, allocator
):
    binary = plain("turns.c", *linked_with(allocator))
    lines = map(str.split, call(binary, seed, env=by_hand(probe, tmp_path)).decode().splitlines())
    books = {site: tuple(map(int, numbers)) for site, *numbers in lines}
    found = sizes(tmp_path, binary)
    assert len(books) == 4 and {site: found[site] for site in books} == books
    timeline = load(tmp_path, binaries=[binary]).timeline("function", through_wrappers=False)
    paused = timeline[timeline.time < timeline.time.max() - 50].groupby("name", observed=True)
    assert all(paused.live_size.last()[site] == books[site][-1] for site in books)


def test_lifetimes(probe, plain, tmp_path):
    binary = plain("turns.c")
    call(binary, env=by_hand(probe, tmp_path))
    (process,) = processes(tmp_path)
    end = int(process.times[-1])
    large = load(tmp_path, binaries=[binary]).contexts().query("min_size >= 200000").iloc[0]
    # One large block lives at a time, and the last one through a pause of 200 ms.
    assert 200 <= large.max_lifetime <= large.total_lifetime <= end + large.alloc_count * 10
    assert large.alloc_timestamp <= end - large.max_lifetime
    assert end - 2 <= large.dealloc_timestamp <= end and large.alloc_cpu_id < os.cpu_count()


def test_blocks_past_4_gib(probe, plain, tmp_path):
    known = plain("known.c")
    if subprocess.run([known, "4GiB"], env=by_hand(probe, tmp_path)).returncode == 1:
        pytest.skip("this machine does not promise so much memory")
    found = figures(tmp_path, [known], ["min_size", "max_size", "live_size"])
    assert found == {"large_freed": (4 << 30, 4 << 30, 0), "large_kept": (5 << 30,) * 3}


@each_allocator
def test_forked_children_count_only_their_own_blocks(probe, plain, tmp_path, allocator):
    known = plain("known.c", *linked_with(allocator))
    expected = BASIC_SIZES | {
        "busy": (40, 4000, 3000, 4000),  # the parent's come after its peak
        "in_child": (3, 600_000, 600_000, 600_000),
    }
    assert expected.items() <= sizes(record(probe, tmp_path, known, "forks"), known).items()


@pytest.mark.parametrize("release", RELEASES)
def test_a_program_with_llvms_runtime(probe, program, tmp_path, release):
    known = program("known.c", release=release)
    assert sizes(record(probe, tmp_path / "basics", known), known) == BASIC_SIZES
    grown = sizes(record(probe, tmp_path / "growing", known, "sizeless"), known)["grown"]
    assert grown[2:] == (3_000_000, 3_000_000)
    assert Flag.HAS_SANITIZER in recording_in(tmp_path / "basics").flags


@pytest.mark.parametrize(
    ("compiler", "sanitizer", "own_options"),
    [
        ("gcc", "address", False),
        ("gcc", "address", True),
        ("clang-22", "address", False),
        ("clang-22", "thread", False),
        ("gcc", "undefined", False),
    ],
)
def test_other_sanitizers(probe, plain, tmp_path, monkeypatch, compiler, sanitizer, own_options):
    monkeypatch.setenv("ASAN_OPTIONS", "detect_leaks=0")
    flags = ["-DOWN_ASAN_OPTIONS"] * own_options
    known = plain("known.c", f"-fsanitize={sanitizer}", *flags, compiler=compiler)
    assert BASIC_SIZES.items() <= sizes(record(probe, tmp_path, known), known).items()


def stacks_by_size(folder):
    """For each context with blocks of over 5000 bytes: their sizes' range, and its offsets."""
    dump = dump_of(recording_in(folder))
    program = dump.segments[0]
    rows = zip(*(dump.columns[name].tolist() for name in ("min_size", "max_size")), strict=True)
    for (least, most), stack in zip(rows, dump.stacks.to_lists(), strict=True):
        pcs = [pc for pc in dump.pcs[stack].tolist() if program.start <= pc < program.end]
        if least > 5000 and most < 6000:
            yield least, most, [pc - program.offset for pc in pcs]


@pytest.mark.parametrize("compiler", ["gcc", "clang-22"])
@pytest.mark.parametrize("flags", [("-O0",), ("-O2",), ("-O2", "-fno-omit-frame-pointer")], ids=str)
def test_stacks_are_those_of_glibcs_backtrace(probe, plain, tmp_path, compiler, flags):
    binary = plain("odd_stacks.c", "-fPIE", "-pie", *flags, compiler=compiler)
    lines = call(binary, env=by_hand(probe, tmp_path)).decode().splitlines()
    sizes_of_stack = {}
    for size, *stack in (map(int, line.split()) for line in lines):
        sizes_of_stack.setdefault(tuple(stack), []).append(size)
    ours = {}
    for least, most, stack in stacks_by_size(tmp_path):
        ours.setdefault(tuple(stack[2:]), []).extend((least, most))
    assert len(sizes_of_stack) > 35
    assert {stack: (min(ends), max(ends)) for stack, ends in ours.items()} == {
        stack: (found[0], found[-1]) for stack, found in sizes_of_stack.items()
    }


@pytest.mark.parametrize("flags", [("-O1",), ("-O1", "-fno-omit-frame-pointer")], ids=str)
def test_fibers_and_generated_code(probe, plain, tmp_path, flags):
    binary = plain("odd_stacks.c", "-mno-red-zone", *flags)
    assert sizes(record(probe, tmp_path, binary, "unwalkable"), binary)["allocate"][0] == 6


def test_code_without_unwind_tables(probe, plain, tmp_path):
    flags = ("-fno-asynchronous-unwind-tables", "-fno-unwind-tables", "-fno-omit-frame-pointer")
    known = plain("known.c", *flags)
    assert sizes(record(probe, tmp_path, known), known) == BASIC_SIZES
    assert {"main", "_start"} <= set(load(tmp_path, binaries=[known]).frames().function)


def test_exceptions_backtraces_and_static_destructors(probe, plain, tmp_path):
    binary = plain("exceptions.cpp")
    frames = subprocess.run(binary).returncode
    assert frames > 2
    found = sizes(record(probe, tmp_path, binary, status=frames), binary)
    assert found["Farewell::say_farewell()"] == (1, 600_000, 600_000, 600_000)
    assert found["Farewell::Farewell()"] == (1, 500_000, 500_000, 0)


def plug_in(plain, site):
    return plain("plug_in.c", f"-DSITE={site}", "-shared", "-fPIC")


def test_plug_ins_that_share_an_address_keep_their_names(probe, plain, tmp_path):
    known, one, two = plain("known.c"), plug_in(plain, "one"), plug_in(plain, "two")
    record(probe, tmp_path, known, "plug-ins", one, two, one, two, one)
    found = figures(tmp_path, [known, one, two], ["total_size"])
    assert (found["one"], found["two"]) == ((64_000,), (14_000,))


def test_a_deeply_bound_plug_in_is_recorded(probe, plain, tmp_path):
    host, library = plain("deep_host.c"), plug_in(plain, "one")
    found = sizes(record(probe, tmp_path, host, library), host, library)
    assert (found["one"], found["load_table"][3]) == ((1, 7000, 7000, 7000), 0)


def test_a_librarys_constructor_and_destructor(probe, plain, tmp_path):
    library = plug_in(plain, "one")
    known = plain("known.c", "-Wl,--no-as-needed", str(library))
    found = sizes(record(probe, tmp_path, known), known, library)
    assert found["load_table"] == (1, 400_000, 400_000, 0)


def test_the_timeline_adds_up_and_holds_the_peak(probe, plain, tmp_path):
    call(plain("books.c"), tmp_path / "books", 4, 400_000, env=by_hand(probe, tmp_path))
    (process,) = dump_of(recording_in(tmp_path)).processes
    contexts = process.changes.contexts.max() + 1
    by_context = process.live_by_group(np.arange(contexts), contexts)
    assert by_context.sum(axis=0).tolist() == process.live_sizes.tolist()
    assert process.peak_size in process.live_sizes and process.live_sizes[-1] > 0
    assert 2 < len(process.times) <= 258 and np.all(np.diff(process.times.astype(int)) > 0)
    assert process.rss.min() > 1 << 19


def test_sampled_estimates_are_unbiased(probe, plain, tmp_path):
    books = tmp_path / "books"
    call(plain("books.c"), books, 2, 2_000_000, env=by_hand(probe, tmp_path, "sample=16KiB"))
    count, total, _ = np.fromfile(books, np.int64).reshape(-1, 3).sum(axis=0)
    dump = dump_of(recording_in(tmp_path))
    columns = dump.columns
    # About 24,000 small blocks are chosen, so the standard error is 0.65%.
    assert dump.sampled == 16384 and columns["alloc_count"].sum() == pytest.approx(count, rel=0.04)
    large = (total - 100 * count) // (100_000 - 100)
    assert columns["alloc_count"][columns["min_size"] == 100_000].sum() == large
    assert columns["live_size"].sum() < 3_000_000 and columns["live_count"].sum() < 4000


@pytest.mark.parametrize("size", [0, 100, 5000, 200_000])
def test_a_limit_on_file_size_stops_only_the_recording(probe, plain, tmp_path, size):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (size + 24, size + 24))

    command = plain("books.c"), tmp_path / "books", 1, 100_000
    call(*command, env=by_hand(probe, tmp_path / "heaps"), preexec_fn=limit)
    assert np.fromfile(tmp_path / "books", np.int64)[0] == 100_000
    if size > 100_000:
        assert "recording stopped early" in memprof("top", tmp_path / "heaps").stderr


def test_the_live_blocks_can_be_read_from_outside(probe, plain, tmp_path):
    command = [plain("known.c"), "serve", "quiet"]
    with subprocess.Popen(command, env=by_hand(probe, tmp_path), stdout=subprocess.PIPE) as server:
        try:
            assert server.stdout.readline() == b"ready\n"
            with open(f"/proc/{server.pid}/mem", "rb") as memory:
                block_map = int(recording_in(tmp_path).header["block_map"])
                batches = list(live_block_batches(memory.fileno(), block_map))
            assert sizes(tmp_path, command[0]) == BASIC_SIZES
        finally:
            server.kill()
    assert sorted(size for blocks in batches for size in blocks.sizes.tolist()) == [5000, 300_000]
