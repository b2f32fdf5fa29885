"""memprof beside llvm-profdata, on any profile.

python -m tests.benchmarks.heap BINARY RUN [RUN ...] [--only PART,PART]
"""

import argparse
import itertools
import json
import multiprocessing
import re
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

from tests.benchmarks.measure import MEMPROF, Cached, compare, piped
from tests.support.cli import ADD_ALL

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
        "`memprof top`, the second time": Cached([*MEMPROF, "top", run, *everything]),
        "`load(...).contexts()`": [sys.executable, "-c", load, run, binary, *args.libraries],
    }
    compare(commands, args.repeats)


def pipe(args, _):
    words = ["show", "--memory", args.runs[0], "--profiled-binary", args.binary]
    commands = {
        "`llvm-profdata show`, into a pipe": piped([args.peer, *words]),
        "`memprof show`, into a pipe": piped([*MEMPROF, *words]),
    }
    compare(commands, args.repeats)


def apart(work, *arguments):
    """In a process of its own, or the children would inherit this one's peak memory."""
    maker = multiprocessing.Process(target=work, args=arguments)
    maker.start()
    maker.join()


def scale(args, folder):
    apart(multiply, args.runs[0], folder / "tenfold.raw", 10)
    runs = {"`memprof show`": args.runs[0], "ten times the contexts": folder / "tenfold.raw"}
    commands = {label: [*MEMPROF, "show", run, "-b", args.binary] for label, run in runs.items()}
    compare(commands, args.repeats)


def multiply(source, target, times):
    """Write each context so many times, told apart by one more outer frame from the program."""
    import numpy as np

    from memprof.base.arrays.ragged import Ragged
    from memprof.formats.raw.writer import write_raw
    from memprof.loading.loader import merge_inputs
    from memprof.loading.reading import Reading

    heap = merge_inputs(Reading.of([str(source)]))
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


def shuffle(source, target, seed):
    """Write the contexts in a random order, as runs that are not deterministic have them."""
    import numpy as np

    from memprof.formats.raw.writer import write_raw
    from memprof.loading.loader import merge_inputs
    from memprof.loading.reading import Reading

    heap = merge_inputs(Reading.of([str(source)]))
    rows = np.random.default_rng(seed).permutation(len(heap))
    shuffled = replace(heap, stacks=heap.stacks.take(rows), mibs=heap.mibs.take(rows))
    with open(target, "wb") as out:
        write_raw(shuffled, heap.origin.raw_version, out, target)


def help(args, _):
    commands = {
        '`python -c "import argparse"`': [sys.executable, "-c", "import argparse"],
        "`memprof --help`": [*MEMPROF, "--help"],
    }
    compare(commands, 10 * args.repeats)


def merge(args, folder):
    few, many = (links(folder, args.runs, count) for count in (16, 160))
    peer = [args.peer, "merge", *sorted(few.iterdir()), "--profiled-binary", args.binary]
    unlike = folder / "shuffled"
    unlike.mkdir()
    for seed in range(16):
        apart(shuffle, args.runs[0], unlike / f"{seed}.raw", seed)
    index = folder / "out.profdata"
    commands = {
        "`llvm-profdata merge`, to an index": [*peer, "-o", index],
        "`memprof merge`, to an index": [
            *MEMPROF,
            "merge",
            ADD_ALL,
            few,
            "-b",
            args.binary,
            "-o",
            index,
        ],
        **merges({"to a raw file": few, "the same, with shuffled runs": unlike}, folder),
    }
    compare(commands, args.repeats)
    compare(merges({"16 runs": few, "160 runs": many}, folder), 1)


def files(args, folder):
    sets = {f"{count:,} small files": links(folder, SMALL_RUNS, count) for count in (500, 5000)}
    compare(merges(sets, folder), args.repeats)


def budgets(args, folder):
    """A budget for each of the largest functions. Every other one counts its callees too."""
    inputs = [args.runs[0], "-b", args.binary]
    listing = [*MEMPROF, "top", *inputs, "--json", "--sort", "cumulative_size", "-n", "1000"]
    rows = json.loads(subprocess.run(listing, capture_output=True, check=True).stdout)["rows"]
    limit = {"total_size": "1 TB", "allow_empty": True}
    entries = [
        {"function": f"^{re.escape(row['name'])}$", "cumulative": n % 2 == 1, **limit}
        for n, row in zip(range(1000), itertools.cycle(rows))
    ]
    (folder / "budgets.yaml").write_text(json.dumps({"budgets": entries}))
    check = [*MEMPROF, "check", *inputs]
    commands = {
        "`memprof check`": check,
        "with 1,000 budgets": [*check, "--budgets", folder / "budgets.yaml"],
    }
    compare(commands, args.repeats)


def merges(sets, folder):
    return {
        f"`memprof merge`, {label}": [*MEMPROF, "merge", ADD_ALL, runs, "-o", folder / "out.raw"]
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
    parts = {part.__name__: part for part in (show, pipe, scale, help, merge, files, budgets)}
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
