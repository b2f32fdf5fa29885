"""Record a command, and save the heap of all its processes as one snapshot."""

import shutil
import sys
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from memprof.base.files.atomic import open_output
from memprof.base.notices import announce, warn
from memprof.errors import MemprofError
from memprof.loading.loader import load
from memprof.loading.reading import Reading
from memprof.loading.reading_log import BUILDS
from memprof.model.heap import Heap
from memprof.record.discovery import discover
from memprof.record.flags import ALL_FLAGS
from memprof.record.process import Recording, record
from memprof.symbols.elf import ElfFile


class Outcome(NamedTuple):
    status: int  # the program's, as a shell reports it
    heap: Heap | None
    problem: str = ""  # why there is no heap


def run_and_save(command: Sequence[str], output: str, fast: bool) -> Outcome:
    folder, keep = tempfile.mkdtemp(prefix="memprof-"), False
    try:
        recording = record(command, folder, fast)
        sys.stderr.write(recording.reports)
        if not recording.profiles:
            return Outcome(recording.status, None, _why_no_profile(command[0], recording.status))
        keep = True
        heap = _save(recording, command, output)
        keep = False
    finally:
        if keep:
            warn(f"the raw profiles are kept in {folder}")
        else:
            shutil.rmtree(folder, ignore_errors=True)
    return Outcome(recording.status, heap)


def _save(recording: Recording, command: Sequence[str], output: str) -> Heap:
    from memprof.formats.snapshot.parquet import write_snapshot

    (heap,), notices = load(
        Reading.of(recording.profiles, keep_going=True),
        binaries=lambda heap: discover(heap, command, recording.mapped),
    )
    # One command may well start several programs.
    announce(notice for notice in notices if notice.kind != BUILDS)
    heap = replace(heap, origin=heap.origin._replace(runs=1))
    with open_output(output) as out:
        write_snapshot(heap, out, output)
    return heap


def _why_no_profile(program: str, status: int) -> str:
    is_instrumented = False
    with suppress(MemprofError), ElfFile(shutil.which(program) or program) as elf:
        is_instrumented = b"__memprof_init" in bytes(elf.section(".dynstr") or b"")
    if is_instrumented or status > 128:
        ending = f"was killed by signal {status - 128}" if status > 128 else "did not call exit()"
        return (
            f"{program}: wrote no profile: it {ending}; let it return from main, or have it call "
            "__memprof_profile_dump()"
        )
    return (
        f"{program}: wrote no profile, as it is not instrumented and starts no program that is; "
        f"compile and link with clang and {' '.join(ALL_FLAGS)}"
    )
