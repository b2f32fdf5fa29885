"""`top` and its kin beside an earlier release of memprof, and beside llvm-profdata.

python -m tests.benchmarks.answers CPYTHON CMAKE --earlier MEMPROF [--only PART,...]

CPYTHON and CMAKE are the folders of the two workloads. MEMPROF is the earlier release's command.
"""

import argparse
import sys
import tempfile
from pathlib import Path

from tests.benchmarks.heap import apart, multiply
from tests.benchmarks.measure import MEMPROF, Cached, compare

SLOW_PATTERN = ".*std::.*alloc.*Foo.*"
_FRAMES = "import sys, memprof; memprof.load(sys.argv[1], sys.argv[2]).frames()"


def wrappers(args, _):
    words = ["top", args.cpython / "run1.raw", "-b", args.cpython]
    commands = {
        "CPython: `top`, earlier release": [args.earlier, *words],
        "CPython: `top`, with the sites behind wrappers": [*MEMPROF, *words],
        "the second time": Cached([*MEMPROF, *words]),
    }
    compare(commands, args.repeats)


def again(args, _):
    run, binary = args.cmake / "run1.raw", args.cmake / "cmake"
    commands = {
        "CMake: `llvm-profdata show`": [
            args.peer,
            "show",
            "--memory",
            run,
            "--profiled-binary",
            binary,
        ],
        "CMake: `top`, the second time": Cached([*MEMPROF, "top", run, "-b", binary]),
    }
    compare(commands, args.repeats)


def hide(args, _):
    words = [*MEMPROF, "top", args.cmake / "run1.raw", "-b", args.cmake / "cmake"]
    commands = {
        "CMake: `top`": Cached(words),
        f"with `--hide '{SLOW_PATTERN}'`": Cached([*words, "--hide", SLOW_PATTERN]),
    }
    compare(commands, args.repeats)


def memory(args, folder):
    """One run of CPython, and ten times its contexts."""
    runs = {"one run": args.cpython / "run1.raw", "tenfold": folder / "tenfold.raw"}
    apart(multiply, *runs.values(), 10)
    jobs = {
        "top": lambda run: [*MEMPROF, "top", run, "-b", args.cpython],
        "check": lambda run: [*MEMPROF, "check", run, "--baseline", run, "-b", args.cpython],
        "frames()": lambda run: [sys.executable, "-P", "-c", _FRAMES, run, args.cpython],
    }
    for name, job in jobs.items():
        compare({f"`{name}`, {label}": job(run) for label, run in runs.items()}, 1)


def main():
    parts = {part.__name__: part for part in (wrappers, again, hide, memory)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cpython", type=Path)
    parser.add_argument("cmake", type=Path)
    parser.add_argument("--earlier", required=True, help="the earlier release's memprof")
    parser.add_argument("--peer", default="llvm-profdata-22")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--only", default=",".join(parts))
    args = parser.parse_args()
    for name in args.only.split(","):
        with tempfile.TemporaryDirectory() as folder:
            parts[name](args, Path(folder))


if __name__ == "__main__":
    main()
