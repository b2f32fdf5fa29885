"""Find the recorder's side file beside a raw file."""

import os
import re
from collections.abc import Callable, Container, Iterator

from memprof.base.files.source import Source
from memprof.base.notices import warn
from memprof.errors import MemprofError
from memprof.formats.raw.reader import DumpReader
from memprof.formats.recording.reader import Recording, is_recording, read_recording
from memprof.formats.side.reader import is_side_file
from memprof.loading.inputs import Input
from memprof.model.modules import PAGE
from memprof.schemas.recording import TALLY, Flag, Kind
from memprof.schemas.side_file import SUFFIX

Opener = Callable[[Input], Source]

_PACKINGS = (".gz", ".xz", ".bz2", ".zst")
_PACKED = "|".join(map(re.escape, _PACKINGS))
_SIDE_NAME = re.compile(f"{re.escape(SUFFIX)}({_PACKED})?$")
_PACKED_NAME = re.compile(f"(?s)(.*)({_PACKED})")


def is_side_input(item: Input, opener: Opener, given: Container[str]) -> bool:
    """Whether this is a side file that is read with its raw file, and so not by itself.

    A folder or a shell's pattern gives both. A recording needs no raw file, and may come alone.
    """
    name = item.name_and_tail[0]
    if not (suffix := _SIDE_NAME.search(name)):
        return False
    if item.folder and item.is_url:  # not worth a second download
        return True
    source = _open_if_there(item.name, opener)
    if source is not None and is_recording(source.data) and not item.is_url:
        raw = name[: suffix.start()]
        packings = [suffix[1]] if suffix[1] else ["", *_PACKINGS]
        return any(raw + packing in given for packing in packings)
    return source is not None and is_side_file(source.data)


def open_side_file(raw: Input, opener: Opener) -> Source | None:
    """Return the side file beside a raw file, or None if there is none."""
    if raw.origin == "-" or not isinstance(raw.origin, str | os.PathLike):
        return None
    name, tail = raw.name_and_tail
    return next(filter(None, (_open_if_there(side + tail, opener) for side in _names(name))), None)


def is_of_one_process(raw: Source, recording: Recording) -> bool:
    """Whether both files have the program at one address. A PID alone can be used again."""
    dump = next(iter(DumpReader(raw, lambda _: None)), None)
    if dump is None or not dump.segments:  # the recording is all there is
        return True
    first = dump.segments[0]
    return any(
        segment.start // PAGE == first.start // PAGE and first.build_id in (b"", segment.build_id)
        for segment, _ in recording.modules()
    )


def is_dumped_whole(raw: Source, recording: Recording) -> bool:
    """Whether the raw file is a dump that was asked for, of a process that has recorded no ending.

    Only the dump then has the access counts of live blocks. Warns if the recording has gone on.
    """
    if Flag.HAS_LIVE_LIFETIMES in recording.flags or recording.ending.kind != "running":
        return False
    dump = next(iter(DumpReader(raw, lambda _: None)), None)
    if dump is None or not dump.recording:
        return False
    dumped = read_recording(Source(raw.name, dump.recording))
    then, now = (each.table(Kind.TALLIES, TALLY).tobytes() for each in (dumped, recording))
    if dumped.ending != recording.ending:
        return False
    if then != now:
        warn(
            f"{raw.name}: this is the last dump, and the process has gone on since; for the later "
            f"figures, without the access counts of live blocks, copy its {SUFFIX} file elsewhere "
            "and give that"
        )
    return True


def _names(raw: str) -> Iterator[str]:
    """Yield the possible names of the side file. Either file may have been compressed."""
    yield raw + SUFFIX
    if packed := _PACKED_NAME.fullmatch(raw):
        yield packed[1] + SUFFIX + packed[2]
        yield packed[1] + SUFFIX


def _open_if_there(name: str, opener: Opener) -> Source | None:
    item = Input(name, folder=os.path.dirname(name) or os.curdir)  # so it need not be a profile
    if not item.is_url:
        return opener(item) if os.path.isfile(name) else None
    try:
        return opener(item)
    except MemprofError as error:
        # A server that does not let its files be listed refuses a missing one too.
        if isinstance(error.__cause__, FileNotFoundError | PermissionError):
            return None
        raise
