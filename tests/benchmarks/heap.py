"""memprof beside llvm-profdata, on any profile.

python -m tests.benchmarks.heap BINARY RUN [RUN ...] [--only show,scale,help,merge,files]
"""

import argparse
import multiprocessing
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

from tests.benchmarks.measure import MEMPROF, compare

SMALL_RUNS = sorted((Path(__file__).parents[2] / "inputs/shop/runs").iterdir())


def show(args, _):
    run, binary = args.runs[0], args.binary
    load = "import sys, memprof; memprof.load(sys.argv[1], sys.argv[2:]).contexts()"
    everything = [word for path in (binary, *args.libraries) for word in ("-b", path)]
    commands = {
        "`llvm-profdata show`": [args.peer, "show", "--memory", run, "--profiled-binary", binary],
        "`memprof show`": [*MEMPROF, "show", run, "-b", binary],
        "`memprof info`": [*MEMPROF, "info", run],
        "`memprof top`": [*MEMPROF, "top", run, *everything],
        "`load(...).contexts()`": [sys.executable, "-c", load, run, binary, *args.libraries],
    }
    compare(commands, args.repeats)


def scale(args, folder):
    # In a process of its own, or the children would inherit this one's peak memory.
    maker = multiprocessing.Process(
        target=multiply, args=(args.runs[0], folder / "tenfold.raw", 10)
    )
    maker.start()
    maker.join()
    runs = {"`memprof show`": args.runs[0], "ten times the contexts": folder / "tenfold.raw"}
    commands = {label: [*MEMPROF, "show", run, "-b", args.binary] for label, run in runs.items()}
    compare(commands, args.repeats)


def multiply(source, target, times):
    """Write each context so many times, told apart by one more outer frame from the program."""
    import numpy as np

    from memprof.base.arrays.ragged import Ragged
    from memprof.formats.raw.writer import write_raw
    from memprof.loading.loader import load
    from memprof.loading.reading import Reading

    heap = load(Reading.of([str(source)])).heap
    program = next(number for number, module in enumerate(heap.modules) if module.program)
    rows = np.tile(np.arange(len(heap)), times)
    outer = np.repeat(heap.locations_of(program)[-times:], len(heap)).astype(np.int32)
    stacks = Ragged.side_by_side([heap.stacks.take(rows), Ragged.from_matrix(outer[:, None])])
    with open(target, "wb") as out:
        write_raw(
            replace(heap, stacks=stacks, mibs=heap.mibs.take(rows)),
            heap.origin.raw_version,
            out,
            target,
        )


def help(args, _):
    commands = {
        '`python -c "import argparse"`': [sys.executable, "-c", "import argparse"],
        "`memprof --help`": [*MEMPROF, "--help"],
    }
    compare(commands, 10 * args.repeats)


def merge(args, folder):
    few, many = (links(folder, args.runs, count) for count in (16, 160))
    peer = [args.peer, "merge", *sorted(few.iterdir()), "--profiled-binary", args.binary]
    commands = {
        "`llvm-profdata merge`, 16 runs": [*peer, "-o", folder / "out.profdata"],
        "`memprof merge`, 16 runs": [*MEMPROF, "merge", few, "-o", folder / "out.raw"],
    }
    compare(commands, args.repeats)
    compare(merges({"16 runs": few, "160 runs": many}, folder), 1)


def files(args, folder):
    sets = {f"{count:,} small files": links(folder, SMALL_RUNS, count) for count in (500, 5000)}
    compare(merges(sets, folder), args.repeats)


def merges(sets, folder):
    return {
        f"`memprof merge`, {label}": [*MEMPROF, "merge", runs, "-o", folder / "out.raw"]
        for label, runs in sets.items()
    }


def links(folder, runs, count):
    """A folder that has the runs under `count` names."""
    linked = folder / str(count)
    linked.mkdir()
    for number in range(count):
        (linked / f"{number}.raw").symlink_to(Path(runs[number % len(runs)]).resolve())
    return linked


def main():
    parts = {part.__name__: part for part in (show, scale, help, merge, files)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary")
    parser.add_argument("runs", nargs="+")
    parser.add_argument("--libraries", action="append", default=[], help="for top and load")
    parser.add_argument("--peer", default="llvm-profdata-22")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--only", default=",".join(parts))
    args = parser.parse_args()
    for name in args.only.split(","):
        with tempfile.TemporaryDirectory() as folder:
            parts[name](args, Path(folder))


if __name__ == "__main__":
    main()
