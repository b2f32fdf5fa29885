"""What counting accesses costs, beside LLVM's runtime alone.

python -m tests.benchmarks.accesses SQLITE WORK

SQLITE has sqlite3.c, sqlite3.h and shell.c, as `make sqlite3.c shell.c` writes them. They are
compiled once into WORK.
"""

import argparse
from pathlib import Path

from memprof.record.flags import compile_flags, link_flags
from tests.benchmarks.measure import MEMPROF, compare
from tests.support.toolchain import call, tool

JOB = Path(__file__).with_name("record_jobs") / "orders.sql"


def built(sources, folder, compiling, linking, name):
    """Return the command that runs the job. Objects that `folder` has are used again."""
    folder.mkdir(parents=True, exist_ok=True)
    objects = [folder / "sqlite3.o", folder / "shell.o"]
    for path in objects:
        if not path.exists():
            source = sources / path.with_suffix(".c").name
            call(tool("clang", 22), "-O1", "-w", *compiling, "-c", source, "-o", path)
    call(tool("clang", 22), *objects, *linking, "-lm", "-o", folder / name)
    return [folder / name, ":memory:", f".read {JOB}"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sources", metavar="SQLITE", type=Path)
    parser.add_argument("work", metavar="WORK", type=Path)
    parser.add_argument("--repeats", type=int, default=7)
    args = parser.parse_args()
    sources, work = args.sources, args.work.resolve()
    counted, fields = compile_flags(), compile_flags(histogram=True)
    llvm = built(sources, work / "counted", counted, ["-fmemory-profile"], "llvm")
    ours = built(sources, work / "counted", counted, link_flags(), "ours")
    with_fields = built(sources, work / "fields", fields, link_flags(histogram=True), "ours")
    call(*MEMPROF, "probe", "-o", work / "recorder.so")
    alone = ["env", f"MEMPROF_OPTIONS=log_path={work}/heap"]
    preloaded = [*alone, f"LD_PRELOAD={work}/recorder.so"]
    commands = {
        "LLVM's runtime alone": [*alone, *llvm],
        "`memprof flags`, recorded": [*preloaded, *ours],
        "`memprof flags`, by hand": [*alone, *ours],
        "`memprof flags --fields`, recorded": [*preloaded, *with_fields],
        "not instrumented": built(sources, work / "bare", [], [], "bare"),
    }
    compare(commands, args.repeats)
    for file in work.glob("heap.*"):
        file.unlink()


if __name__ == "__main__":
    main()
