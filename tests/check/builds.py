"""Builds and runs of programs/orders.c, which has a macro for each change that a test makes."""

import sys
from pathlib import Path

from tests.support.cli import memprof
from tests.support.toolchain import call, tool

MEMPROF = (sys.executable, "-m", "memprof")
SOURCE = Path(__file__).with_name("programs") / "orders.c"


def recorded(folder, *macros):
    """The snapshot of one run of the program, built with these macros defined."""
    name = "-".join(macros) or "base"
    (folder / name).mkdir(exist_ok=True)
    binary, snapshot = folder / name / "orders", folder / f"{name}.parquet"
    if not snapshot.exists():
        call(tool("gcc"), "-O1", "-g", *(f"-D{macro}" for macro in macros), SOURCE, "-o", binary)
        call(*MEMPROF, "run", "-o", snapshot, "--", binary)
    return snapshot


def failures(*words):
    """The messages of the failed checks of `memprof check WORDS`."""
    result = memprof("check", *words, "--json", status=None)
    failed = [check["message"] for check in result.json()["checks"] if check["status"] == "fail"]
    assert (result.status, result.json()["passed"]) == (int(bool(failed)), not failed)
    return failed


def place_of(mark):
    """`orders.c:LINE`, for the line with this comment."""
    lines = SOURCE.read_text().splitlines()
    return f"{SOURCE.name}:{next(n for n, line in enumerate(lines, 1) if f'// {mark}' in line)})"
