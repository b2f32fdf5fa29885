"""Programs as their users build them: by GCC, with no flag of ours, over any allocator."""

from functools import cache
from pathlib import Path

import pytest

from memprof.base.files.source import read_source
from memprof.formats.recording.reader import read_recording, used_size
from tests.record.recording import PROGRAMS
from tests.support.toolchain import call, missing, tool

ALLOCATORS = ("glibc", "jemalloc", "tcmalloc_minimal", "mimalloc")


def linked_with(allocator):
    if allocator == "glibc":
        return ()
    found = call(tool("gcc"), f"-print-file-name=lib{allocator}.so").decode().strip()
    return ("-Wl,--no-as-needed", f"-l{allocator}") if Path(found).is_absolute() else missing(found)


@pytest.fixture(scope="session")
def plain(tmp_path_factory):
    """Build one of the programs, once for each set of flags."""

    @cache
    def built(source, *flags, compiler=None):
        binary = tmp_path_factory.mktemp("plain") / source.partition(".")[0]
        compiler = tool(compiler or ("gcc" if source.endswith(".c") else "g++"))
        usual = ("-O1", "-g", "-w", "-pthread", "-fno-builtin", "-fno-optimize-sibling-calls")
        call(compiler, *usual, PROGRAMS / source, *flags, "-o", binary)
        return binary

    return built


def recording_in(folder):
    (path,) = Path(folder).glob("heap.*.probe")
    return read_recording(read_source(path, used_size=used_size))
