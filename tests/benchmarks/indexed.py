"""Writing an index against `llvm-profdata-22 merge`, and `top` of it against `top` of the run.

Run `python -m tests.benchmarks.indexed BINARY RUN...`. The runs are repeated to make eight.
Nothing is cached.
"""

import argparse
import tempfile
from itertools import cycle
from pathlib import Path

from tests.benchmarks.measure import MEMPROF, compare
from tests.support.toolchain import tool

MANY_RUNS = 8


def merge(binary, runs, folder):
    theirs, ours = folder / "llvm.profdata", folder / "memprof.profdata"
    words = ["merge", *runs, "--profiled-binary", binary, "-o"]
    print(f"{len(runs)} of the runs to an index\n")
    commands = {
        "llvm-profdata-22": [tool("llvm-profdata", 22), *words, theirs],
        "memprof": [*MEMPROF, *words, ours],
    }
    compare(commands)
    sizes = theirs.stat().st_size, ours.stat().st_size
    print(f"LLVM's file has {sizes[0]:,} bytes, ours {sizes[1]:,}: {sizes[1] / sizes[0]:.2f}\n")


def top(binary, run, index):
    for words, title in ((["-b", binary], "with"), ([], "without")):
        print(f"`top`, {title} the binary\n")
        files = {"of the raw profile": run, "of LLVM's index": index}
        compare({label: [*MEMPROF, "top", path, *words] for label, path in files.items()})


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("runs", type=Path, nargs="+")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        links = [folder / f"run{number}.raw" for number in range(MANY_RUNS)]
        for link, run in zip(links, cycle(args.runs), strict=False):
            link.symlink_to(run.resolve())
        merge(args.binary, links[:1], folder)
        top(args.binary, links[0], folder / "llvm.profdata")
        merge(args.binary, links, folder)


if __name__ == "__main__":
    main()
