"""The probe, preloaded by hand into programs whose heaps are known by construction."""

import signal
import subprocess

import numpy as np
import pytest

from memprof.record.flags import HISTOGRAM_FLAGS
from tests.live.conftest import RELEASES
from tests.record.recording import (
    BASICS,
    REFUSING_HOOKS,
    by_hand,
    endings,
    figures,
    processes,
    record,
)
from tests.support.cli import memprof
from tests.support.profiles import load
from tests.support.toolchain import call, tool

NEIGHBOURS = {"busy": (800, 800 * 50), "idle": (800, 0)}
ACCESSES = ["alloc_count", "total_access_count"]


def shared_runtime(release):
    folder = call(tool("clang", release), "-print-resource-dir").decode().strip()
    return "-shared-libsan", f"-Wl,-rpath,{folder}/lib/linux"


@pytest.mark.parametrize("is_shared", [False, True], ids=["static", "shared"])
@pytest.mark.parametrize("release", RELEASES)
def test_each_runtime(probe, program, tmp_path, release, is_shared):
    known = program("known.c", *(shared_runtime(release) if is_shared else ()), release=release)

    def scene(name, **choice):
        return figures(record(probe, tmp_path / name, known, name), [known], **choice)

    assert BASICS.items() <= scene("basics").items()
    assert NEIGHBOURS.items() <= scene("neighbours", columns=ACCESSES).items()
    assert scene("growing")["grown"][2:4] == (3_000_000, 3_000_000)


def test_the_raw_file_is_right_for_llvm_too(probe, known, tmp_path):
    (raw,) = record(probe, tmp_path, known, "dumps").glob("heap.*[0-9]")
    text = call(tool("llvm-profdata", 22), "show", "--memory", raw, "--profiled-binary", known)
    assert text.count(b" TotalSize: 300000\n") == 1 and b"TotalAccessCount: 7\n" in text
    assert memprof("show", raw, "-b", known).stdout == text


def test_frame_pointers_alone(probe, known, tmp_path):
    assert figures(record(probe, tmp_path, known, options=""), [known]) == BASICS


def test_aligned_blocks(probe, known, tmp_path):
    small = 64 * (2**12 - 1)
    live = small + 12 * 2**20
    assert figures(record(probe, tmp_path, known, "aligned"), [known]) == {
        "aligned": (36, small + 24 * 2**20, live + 2**20, live, 24)
    }


def test_blocks_of_4_gib(probe, known, tmp_path):
    if subprocess.run([known, "4GiB"], env=by_hand(probe, tmp_path)).returncode == 1:
        pytest.skip("this machine does not promise so much memory")
    found = figures(tmp_path, [known], ["total_size", "live_size"])
    assert found == {"large_freed": (4 << 30, 0), "large_kept": (5 << 30, 5 << 30)}


def test_threads(probe, known, tmp_path):
    found = figures(record(probe, tmp_path, known, "threads"), [known])
    assert found["in_thread"] == (800, 800_000, 800_000, 0, 0)


@pytest.mark.parametrize("seed", range(5))
def test_the_peak_of_threads_is_the_one_in_the_programs_books(probe, program, tmp_path, seed):
    binary = program("turns.c")
    lines = map(str.split, call(binary, seed, env=by_hand(probe, tmp_path)).decode().splitlines())
    books = {site: tuple(map(int, numbers)) for site, *numbers in lines}
    found = figures(tmp_path, [binary], ["alloc_count", "total_size", "peak_size", "live_size"])
    assert len(books) == 4 and {site: found[site] for site in books} == books
    timeline = load(tmp_path, binaries=[binary]).timeline("function")
    paused = timeline[timeline.time < timeline.time.max() - 50].groupby("name", observed=True)
    assert all(paused.live_size.last()[site] == books[site][-1] for site in books)


def test_forked_children_count_once(probe, known, tmp_path):
    record(probe, tmp_path, known, "forks")
    assert figures(tmp_path, [known]) == BASICS | {
        "busy": (40, 4000, 3000, 4000, 80),  # the parent's come after its peak
        "in_child": (3, 600_000, 600_000, 600_000, 15),
    }
    assert "twice" not in memprof("top", tmp_path, "-b", known).stderr


def test_further_dumps_count_once(probe, known, tmp_path):
    found = figures(record(probe, tmp_path, known, "dumps"), [known])
    assert (found["large_kept"], found["late"]) == (BASICS["large_kept"], (3, 30, 0, 30, 0))
    assert found["large_freed"][:2] == (2, 2_200_000)


def test_dumps_to_standard_output_stay_the_runtimes(probe, known, tmp_path, save):
    written = call(known, "dumps", env=by_hand(probe, tmp_path, "log_path=stdout"), cwd=tmp_path)
    assert not list(tmp_path.iterdir())
    assert figures(save(written), [known], ["alloc_count"])["large_kept"] == (4,)


@pytest.mark.parametrize("release", [19, 22])
def test_no_histogram_cell_keeps_an_earlier_count(probe, program, tmp_path, release):
    known = program("known.c", *HISTOGRAM_FLAGS, release=release)
    record(probe, tmp_path / "basics", known)
    cells = load(tmp_path / "basics", binaries=[known]).histograms()
    assert (cells.offset.max(), cells.access_count.max()) == (2_000_000 - 8, 7)
    if release > 19:  # whose blocks of different sizes share cells
        record(probe, tmp_path / "neighbours", known, "neighbours")
        assert figures(tmp_path / "neighbours", [known], ACCESSES) == NEIGHBOURS


def test_exceptions_backtraces_and_static_destructors(probe, program, tmp_path):
    binary = program("exceptions.cpp")
    frames = subprocess.run(binary, cwd=binary.parent).returncode
    assert frames > 2
    found = figures(record(probe, tmp_path, binary, status=frames), [binary])
    assert found["Farewell::say_farewell()"][:4] == (1, 600_000, 600_000, 600_000)
    assert found["Farewell::Farewell()"][:4] == (1, 500_000, 500_000, 0)


@pytest.mark.parametrize("flags", [(), ("-O2", "-fomit-frame-pointer")])
def test_stacks_are_those_of_libgcc(probe, program, tmp_path, flags):
    binary = program("exceptions.cpp", *flags)
    for name, library in (("ours", probe), ("libgcc", "")):
        subprocess.run(binary, env=by_hand(library, tmp_path / name))
    ours, libgcc = (load(tmp_path / name).contexts() for name in ("ours", "libgcc"))
    freed = libgcc.query("alloc_count >= 50")
    assert len(freed) > 3 and set(freed.context) <= set(ours.context)


def test_code_without_unwind_tables(probe, program, tmp_path):
    known = program("known.c", "-fno-asynchronous-unwind-tables", "-fno-unwind-tables")
    assert figures(record(probe, tmp_path, known), [known]) == BASICS
    assert {"main", "_start"} <= set(load(tmp_path, binaries=[known]).frames().function)


@pytest.mark.parametrize("release", [16, 22])
def test_unloaded_plug_ins_keep_their_names(probe, program, tmp_path, release):
    known = program("known.c", release=release)
    one, two = (
        program("plug_in.c", f"-DSITE={site}", "-shared", "-fPIC", *padding, release=release)
        # clang 16 records no build ids, so there the two must differ in shape.
        for site, padding in (("one", ()), ("two", ("-falign-functions=4096",)))
    )
    again = [one] if release > 16 else []
    record(probe, tmp_path, known, "plug-ins", one, two, *again)
    assert "unloaded" not in memprof("top", tmp_path).stderr
    found = figures(tmp_path, [known, one, two], ["total_size"])
    assert (found["one"], found["two"]) == ((50_000 + 7000 * len(again),), (7000,))


def test_a_librarys_constructor_and_destructor(probe, program, tmp_path):
    library = program("plug_in.c", "-DSITE=one", "-shared", "-fPIC")
    known = program("known.c", "-Wl,--no-as-needed", str(library))
    found = figures(record(probe, tmp_path, known), [known, library])
    assert found["load_table"] == (1, 400_000, 400_000, 0, 0)


@pytest.mark.parametrize(
    ("how", "status", "ending"),
    [
        ("exit", 200, ("exit", 200)),
        ("_exit", 3, ("exit", 3)),
        ("quick_exit", 4, ("exit", 4)),
        ("exec", 0, ("exit", 0)),
        ("no-exec", 6, ("exit", 6)),
        ("uncopied", 5, ("exit", 5)),
        ("alone-exit", 200, ("exit", 200)),
        ("alone-raise", -signal.SIGTERM, ("signal", signal.SIGTERM)),
        ("abort", -signal.SIGABRT, ("crash", signal.SIGABRT)),
        ("fault", -signal.SIGSEGV, ("crash", signal.SIGSEGV)),
        ("overflow", -signal.SIGSEGV, ("crash", signal.SIGSEGV)),
        ("raise", -signal.SIGTERM, ("signal", signal.SIGTERM)),
        ("raise-again", -signal.SIGTERM, ("signal", signal.SIGTERM)),
    ],
)
def test_each_ending(probe, known, tmp_path, how, status, ending):
    record(probe, tmp_path, known, "end", how, status=status)
    assert (figures(tmp_path, [known]), endings(tmp_path)) == (BASICS, [ending])


def test_the_timeline_adds_up_and_holds_the_peak(probe, program, tmp_path):
    (process,) = processes(record(probe, tmp_path, program("storm.c"), "20000"))
    contexts = process.changes.contexts.max() + 1
    (total,) = process.live_by_group(np.zeros(contexts, int), 1)
    assert total.tolist() == process.live_sizes.tolist() and total.max() == process.peak_size
    assert 2 < len(total) <= 258 and np.all(np.diff(process.times.astype(int)) > 0)
    assert process.rss.min() > 1 << 20


def test_it_does_nothing_without_a_runtime(probe, tmp_path):
    script = "grep SigCgt /proc/self/status; kill -TERM $$"
    with_it, without = (
        subprocess.run(["sh", "-c", script], env=by_hand(library, tmp_path), capture_output=True)
        for library in (probe, "")
    )
    assert (with_it.returncode, with_it.stdout, with_it.stderr) == (-15, without.stdout, b"")
    assert not list(tmp_path.iterdir())


def test_it_stands_down_if_its_check_fails(probe, program, tmp_path):
    binary = program(*REFUSING_HOOKS)
    done = subprocess.run(binary, env=by_hand(probe, tmp_path), capture_output=True)
    assert done.returncode == 0 and b"without the probe, as the runtime has no room" in done.stderr
    assert figures(tmp_path, [binary], ["total_size"]) == {"main": (100,)}
