"""The inputs of a loaded profile: they can be read again, and saving must not destroy them."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from memprof.base.files.atomic import is_replaced
from memprof.base.files.in_use import FileState, Output, file_state
from memprof.base.files.locks import locked_for_update
from memprof.base.files.overwriting import about_to_replace, would_be_lost
from memprof.base.files.source import Source
from memprof.loading.inputs import Input, names_a_snapshot
from memprof.loading.reading import DoubleCountingRule, Reading, open_local
from memprof.loading.replacing import is_read_from_folders, is_recorded_run, merge_may_replace
from memprof.schemas.side_file import SUFFIX


class Repeatable:
    """Keeps the bytes that came from streams, and only the path and state of each file."""

    def __init__(
        self,
        inputs: list[Input],
        keep_going: bool,
        binaries: list[str],
        double_counting: DoubleCountingRule = "refuse",
    ) -> None:
        self._double_counting = double_counting
        self._inputs, self._keep_going = inputs, keep_going
        self._stamps = {item: _stamp(item) for item in (*inputs, *map(Input, binaries))}
        self._streams: dict[Input, Source] = {}
        self._files: dict[str, tuple[Input, FileState]] = {}  # all that were opened, by real path
        self._first: Reading | None = None

    def reading(self) -> Reading:
        """Return a new pass over the inputs."""
        reading = Reading(self._inputs, self._keep_going, self._open, self._double_counting)
        self._first = self._first or reading
        return reading

    @property
    def is_unchanged(self) -> bool:
        return all(stamp == _stamp(item) for item, stamp in self._stamps.items())

    @property
    def has_snapshot(self) -> bool:
        return names_a_snapshot(self._inputs)

    @contextmanager
    def saving_to(self, path: str, new_format: str) -> Iterator[None]:
        """Apply the rules of `memprof merge` to an output that is written inside the block."""
        if not is_replaced(path):
            yield
            return
        with locked_for_update(path):
            real = next((real for real in self._files if _is_same_file(real, path)), None)
            if real is None:
                yield
                return
            item, state = self._files[real]
            if not self._may_replace(item, path, new_format):
                raise would_be_lost(path)
            with about_to_replace([Output(path, may_be_read=True, expected_state=state)]):
                yield
            self._files[real] = item, file_state(real)

    def __reduce__(self) -> tuple[type[None], tuple[()]]:
        """Pickle as None, because open files cannot be pickled with a profile."""
        return type(None), ()

    def _may_replace(self, item: Input, path: str, new_format: str) -> bool:
        faults = self._first.log.faults if self._first else []
        if any(name == item.name for name, _ in faults):  # it was skipped, or read only in part
            return False
        if item.folder and item in self._stamps:
            if not is_read_from_folders(path) and not item.name.endswith(SUFFIX):
                return True  # it was only seen in a directory, and not read
            if is_recorded_run(path):
                return False
        return merge_may_replace(path, new_format)

    def _open(self, item: Input) -> Source:
        if os.path.isfile(item.name):
            self._files.setdefault(os.path.realpath(item.name), (item, file_state(item.name)))
        if self._stamps.get(item, True):  # an unknown one is a side file
            return open_local(item)
        if item not in self._streams:
            self._streams[item] = open_local(item)
        return self._streams[item]


def _is_same_file(one: str, other: str) -> bool:
    with suppress(OSError):
        return os.path.samefile(one, other)
    return False


def _stamp(item: Input) -> FileState:
    """Return the state of a regular file, and an empty one for any other input."""
    is_file = isinstance(item.origin, str | os.PathLike) and os.path.isfile(item.origin)
    return file_state(item.name) if is_file else ()
