"""Find the binaries of a command that has just run. Build ids decide; this only proposes files."""

import os
import re
import shutil
import subprocess
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import islice

import numpy as np

from memprof.model.heap import Heap
from memprof.symbols.binaries import Binaries, Binary, files_in, sound_binaries

MAX_SEARCHED_FILES = 20_000  # in each folder and below


def discover(heap: Heap, command: Sequence[str], seen: Sequence[str]) -> Binaries:
    """Start from the files that were `seen` in the processes, and from the command's words. A
    short process may have been missed, so look on while a module in some stack is not found."""
    in_stacks = [heap.modules[number] for number in np.unique(heap.locations.modules)]
    wanted = {module.build_id for module in in_stacks if module.is_real}
    words = [shutil.which(command[0]) or command[0], *(w.rpartition("=")[2] for w in command[1:])]
    found: dict[str, Binary] = {}

    def consider(paths: Iterable[str], only_wanted: bool) -> None:
        for binary in sound_binaries(paths):
            path = os.path.realpath(binary.path)
            if path not in found and (binary.build_id in wanted or not only_wanted):
                found[path] = binary
                if binary.build_id in wanted or b"" in wanted:
                    consider(_linked_to(binary), only_wanted=False)

    consider([*words, *seen], only_wanted=False)
    folders = [word if os.path.isdir(word) else os.path.dirname(word) for word in words]
    folders += [*os.environ.get("LD_LIBRARY_PATH", "").split(os.pathsep), os.curdir]
    for folder in filter(os.path.isdir, dict.fromkeys(folders)):
        if wanted - {b"", *(binary.build_id for binary in found.values())}:
            consider(islice(files_in(folder), MAX_SEARCHED_FILES), only_wanted=True)
    return Binaries(candidates=[binary.path for binary in found.values()])


def _linked_to(program: Binary) -> list[str]:
    """The libraries that the loader gives a program."""
    if program.is_program:
        with suppress(OSError, subprocess.TimeoutExpired):
            listing = subprocess.run(["ldd", "--", program.path], capture_output=True, timeout=20)
            paths = re.findall(rb"(?m)^\t(?:.* => )?(.+) \(0x[0-9a-f]+\)$", listing.stdout)
            return list(map(os.fsdecode, paths))
    return []
