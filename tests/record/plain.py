"""Link a test program with one of the usual allocators, and read the file that it leaves."""

from pathlib import Path

from memprof.base.files.source import read_source
from memprof.formats.recording.reader import read_recording, used_size
from tests.support.toolchain import call, missing, tool

ALLOCATORS = ("glibc", "jemalloc", "tcmalloc_minimal", "mimalloc")


def linked_with(allocator):
    if allocator == "glibc":
        return ()
    found = call(tool("gcc"), f"-print-file-name=lib{allocator}.so").decode().strip()
    return ("-Wl,--no-as-needed", f"-l{allocator}") if Path(found).is_absolute() else missing(found)


def recording_in(folder):
    (path,) = Path(folder).glob("heap.*.probe")
    return read_recording(read_source(path, used_size=used_size))
