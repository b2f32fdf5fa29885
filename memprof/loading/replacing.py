"""When a merge may replace one of the profiles that it has read."""

from contextlib import suppress

from memprof.base.files.overwriting import about_to_replace
from memprof.base.files.source import Source, read_source
from memprof.errors import MemprofError
from memprof.formats.raw.reader import DumpReader
from memprof.formats.readers import FROM_PROCESSES, RAW, format_of

# For each output format, the input formats whose whole content it can hold.
_HOLDS = {
    "raw": ("raw",),
    "snapshot": ("raw", "snapshot"),
    "indexed": ("indexed",),
    "yaml": ("indexed YAML",),
}
_HEAD_BYTES = 1 << 20  # enough to recognize the format


def merge_may_replace(path: str, new_format: str) -> bool:
    """Whether a merge in `new_format` keeps everything from the profile at `path`."""
    with suppress(MemprofError):
        old = format_of(_old_output(path).data[:_HEAD_BYTES])
        return old is not None and old.name in _HOLDS[new_format]
    return False


def is_read_from_folders(path: str) -> bool:
    """Whether the file counts as an input when its directory is given."""
    return format_of(_old_output(path).data) in FROM_PROCESSES


def is_recorded_run(path: str) -> bool:
    """Whether the file is a profile that a program wrote, and not the output of a merge."""
    source = _old_output(path)
    form = format_of(source.data)
    if form is RAW:
        return not all(dump.note for dump in DumpReader(source))
    return form in FROM_PROCESSES


def _old_output(path: str) -> Source:
    with about_to_replace(()):
        return read_source(path)
