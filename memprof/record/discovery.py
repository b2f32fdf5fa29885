"""Find the binaries of a command that has just run. Build ids decide; this only proposes files."""

import os
import shutil
from collections.abc import Iterable, Sequence
from itertools import islice

import numpy as np

from memprof.loading.naming import recorded_paths
from memprof.model.heap import Heap
from memprof.symbols.binaries import Binaries, files_in, sound_binaries
from memprof.symbols.find.libraries import libraries_of

MAX_SEARCHED_FILES = 20_000  # in each folder and below


def discover(heap: Heap, command: Sequence[str], seen: Iterable[str]) -> Binaries:
    """Start from the paths that the recorder saw, the files that were `seen` in the processes,
    and the command's words. Look on while a module in some stack is not found."""
    in_stacks = [heap.modules[number] for number in np.unique(heap.locations.modules)]
    wanted = {module.build_id for module in in_stacks if module.is_real}
    words = [shutil.which(command[0]) or command[0], *(w.rpartition("=")[2] for w in command[1:])]
    found: dict[str, bytes] = {}
    first_paths: dict[str, str] = {}  # of each file; a link gives its name to the module

    def consider(paths: Iterable[str], only_wanted: bool) -> None:
        for binary in sound_binaries(paths):
            if binary.build_id in wanted or not only_wanted:
                path = os.path.abspath(binary.path)
                found[first_paths.setdefault(os.path.realpath(path), path)] = binary.build_id

    consider([*words, *recorded_paths(heap), *sorted(seen)], only_wanted=False)
    if heap.origin.lacks_probe:  # a short process may not have been seen
        consider(list(libraries_of(list(found))), only_wanted=False)
    folders = [word if os.path.isdir(word) else os.path.dirname(word) for word in words]
    folders += [*os.environ.get("LD_LIBRARY_PATH", "").split(os.pathsep), os.curdir]
    for folder in filter(os.path.isdir, dict.fromkeys(folders)):
        if wanted - {b"", *found.values()}:
            consider(islice(files_in(folder), MAX_SEARCHED_FILES), only_wanted=True)
    return Binaries(candidates=list(found))
