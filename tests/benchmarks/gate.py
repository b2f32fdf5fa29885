"""Whether `memprof check` passes harmless changes and fails regressions, on real programs.

python -m tests.benchmarks.gate SOURCES WORK [--only PROGRAM...]

SOURCES is where `apt-get source libjsoncpp sqlite3 lua5.4 redis` was run; building needs tclsh, and
the load redis-cli. Each program is built three times into WORK: as it is, refactored, and with five
regressions that a variable switches on. Binaries and snapshots that WORK already has are reused.
"""

import argparse
import os
import re
import shutil
import subprocess
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

from tests.benchmarks.gate_edits import PROGRAMS
from tests.benchmarks.measure import MEMPROF
from tests.support.cli import memprof

JOBS = Path(__file__).with_name("gate_jobs")
RUNS, BASELINE_RUNS = 5, 3
# What goes before `memprof run`, and the program's arguments.
LOADS = {
    "jsoncpp": ([], []),
    "sqlite": ([], [":memory:", f".read {JOBS / 'load.sql'}"]),
    "lua": ([], [JOBS / "load.lua"]),
    "redis": ([JOBS / "redis.sh"], []),
}


def call(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    if done.returncode:
        raise SystemExit(f"{command} exited with {done.returncode}: {done.stderr[-3000:]}")


@contextmanager
def edited(tree, edits, prelude=""):
    """Make the edits in the source tree, and undo them afterwards."""
    names = {name for edit in edits for name in (edit.file, edit.to) if name}
    originals = {name: (tree / name).read_text() for name in names}
    texts = dict(originals)
    for edit in edits:
        match = re.search(edit.pattern, texts[edit.file])
        assert match, f"{edit.file} has no {edit.pattern}"
        texts[edit.file] = re.sub(edit.pattern, edit.replacement, texts[edit.file])
        if edit.to:
            texts[edit.to] += match[0]
    try:
        for name, text in texts.items():
            (tree / name).write_text(prelude + text)
        yield
    finally:
        for name, text in originals.items():
            (tree / name).write_text(text)


def build(work, name, variant):
    binary = work / f"{name}.{variant}" / name
    if not binary.exists():
        call("make", "-f", JOBS / "Makefile", name, cwd=work / name)
        binary.parent.mkdir(exist_ok=True)
        shutil.copy(work / name / "app", binary)


def build_all(sources, work, name):
    """Build the three variants, and return the `FILE:LINE` of each regression's site."""
    program, tree = PROGRAMS[name], work / name
    if not tree.exists():
        shutil.copytree(next(sources.glob(f"{program.source}-*/")), tree)
    build(work, name, "unchanged")
    with edited(tree, program.refactoring):
        build(work, name, "refactored")
    edits = [
        each.edit._replace(replacement=each.edit.replacement.replace("#", str(number)))
        for number, each in enumerate(program.regressions, 1)
    ]
    with edited(tree, edits, f'#include "{JOBS / "planted.h"}"\n'):
        build(work, name, "planted")
        return [
            place(tree, *each.site or (each.edit.file, rf"GROWN\({number},"))
            for number, each in enumerate(program.regressions, 1)
        ]


def place(tree, file, pattern):
    text = (tree / file).read_text()
    line = text.count("\n", 0, re.search(pattern, text).start()) + 1
    return f"/{Path(file).name}:{line})"


def record(work, name, variant, number):
    snapshot = work / f"{name}.{variant}" / f"{number}.parquet"
    if not snapshot.exists():
        before, arguments = LOADS[name]
        run = [*MEMPROF, "run", "-o", snapshot, "--", snapshot.with_name(name), *arguments]
        call(*before, *run, cwd=work, env={**os.environ, "PLANTED": str(number)})
    return snapshot


def failures(snapshot, baseline):
    checks = memprof("check", snapshot, "--baseline", baseline, "--json", status=None).json()[
        "checks"
    ]
    return [check["message"] for check in checks if check["status"] == "fail"]


def measure(sources, work, name):
    """How many runs got the right verdict, by baseline and kind. Prints the others."""
    places, right = build_all(sources, work, name), Counter()
    runs = [record(work, name, "unchanged", RUNS + 1 + n) for n in range(BASELINE_RUNS)]
    baselines = {f"{BASELINE_RUNS} runs": work / f"{name}.parquet", "1 run": runs[0]}
    call(*MEMPROF, "merge", *runs, "-o", work / f"{name}.parquet")
    for variant in ("unchanged", "refactored", "planted"):
        for number in range(1, RUNS + 1):
            snapshot = record(work, name, variant, number)
            for label, baseline in baselines.items():
                failed = failures(snapshot, baseline)
                is_right = not failed
                if variant == "planted":
                    right[label, "failed"] += bool(failed)
                    is_right = bool(failed) and places[number - 1] in failed[0]
                right[label, variant] += is_right
                if not is_right:
                    print(f"{name}, {variant} {number}, against {label}: {failed[:3] or 'passed'}")
    return right


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sources", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--only", nargs="+", choices=PROGRAMS, default=list(PROGRAMS))
    args = parser.parse_args()
    args.work.mkdir(exist_ok=True)
    results = {name: measure(args.sources, args.work.resolve(), name) for name in args.only}
    print(f"\nOf {RUNS} runs in each cell:\n")
    print("| program | baseline | unchanged pass | refactored pass | planted fail | named first |")
    print("|---|---|--:|--:|--:|--:|")
    for name, right in results.items():
        for label in dict.fromkeys(label for label, _ in right):
            cells = [
                right[label, kind] for kind in ("unchanged", "refactored", "failed", "planted")
            ]
            print(f"| {name} | {label} | {' | '.join(map(str, cells))} |")


if __name__ == "__main__":
    main()
