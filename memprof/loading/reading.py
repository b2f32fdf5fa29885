"""The files of one merge, opened and decoded one after the other."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Literal, NamedTuple

from memprof.base.files.source import BrokenStreamError, Source, read_source
from memprof.base.notices import Notice
from memprof.base.progress import progress
from memprof.errors import MemprofError, without_secrets
from memprof.formats.raw.reader import DumpReader
from memprof.formats.readers import (
    FROM_PROCESSES,
    PLACEHOLDER,
    RAW,
    RECORDING,
    Format,
    format_of,
    is_profile,
    require_format,
)
from memprof.formats.recording.as_dump import dump_of
from memprof.formats.recording.reader import Recording, is_recording, read_recording, used_size
from memprof.formats.side.joining import joined
from memprof.formats.side.reader import SideFile, read_side_file
from memprof.loading.inputs import Input, describe, expand_folders
from memprof.loading.lost_processes import loss_notices
from memprof.loading.reading_log import ReadingLog
from memprof.loading.sampling import sampling_notices
from memprof.loading.side_files import (
    Opener,
    is_dumped_whole,
    is_of_one_process,
    is_side_input,
    open_side_file,
)
from memprof.model.dump import Dump
from memprof.model.heap import Heap
from memprof.schemas.raw import RAW_FORMATS

if TYPE_CHECKING:
    from memprof.formats.indexed.reader import IndexFile

# What to do with dumps that may report the same blocks. Only "allow" also counts a run that is
# given twice two times.
DoubleCountingRule = Literal["refuse", "warn", "allow"]


class ProfileFile(NamedTuple):
    """One decoded input."""

    item: Input
    format: Format
    compression: str
    contents: "Iterable[Dump] | Heap | IndexFile"  # dumps are decoded as they are asked for


def open_local(item: Input) -> Source:
    """Read a local file or stream. URLs are refused."""
    if item.is_url:
        raise MemprofError(
            "URLs are read by a cluster's workers",
            path=item.name,
            remedy="download it first, or use `memprof merge --scheduler local`",
        )
    return read_source(item.origin, is_profile, used_size=used_size)


class Reading:
    """The inputs of one merge. Iterating over it opens and decodes them in turn.

    With `keep_going`, an unreadable input is recorded in `log` instead of raising.
    """

    def __init__(
        self,
        inputs: list[Input],  # whose folders have been expanded
        keep_going: bool = False,
        opener: Opener = open_local,
        double_counting: DoubleCountingRule = "refuse",
    ) -> None:
        self.inputs, self.keep_going, self.log = inputs, keep_going, ReadingLog()
        self._opener, self.double_counting = opener, double_counting
        self._names = {item.name for item in inputs}
        self._decoded: list[ProfileFile] | None = None

    @classmethod
    def of(
        cls,
        profiles: Iterable[Input | str],
        keep_going: bool = False,
        output: str | None = None,
        double_counting: DoubleCountingRule = "refuse",
    ) -> "Reading":
        """Return a reading of files and directories.

        `output` is skipped if a directory holds it.
        """
        inputs = (Input(given) if isinstance(given, str) else given for given in profiles)
        return cls(expand_folders(inputs, output), keep_going, double_counting=double_counting)

    @property
    def name(self) -> str:
        return describe(self.inputs)

    def notices(self, heap: Heap) -> list[Notice]:
        """Return the warnings about the files, given the heap that they were merged into."""
        return [
            *loss_notices(heap.origin.lost_processes),
            *self.log.notices(heap.total_size),
            *sampling_notices(self.name, heap.origin),
        ]

    def __iter__(self) -> Iterator[ProfileFile]:
        if self._decoded is not None:
            yield from self._decoded
            return
        with progress("reading", len(self.inputs), " files") as advance:
            for item in self.inputs:
                if (source := self.open(item)) and (file := self.decode(item, source)):
                    yield file
                advance(1)

    def decoded(self) -> list[ProfileFile]:
        """Decode all files now, without side files, as LLVM sees them.

        A later merge reuses them.
        """
        self.log.is_llvm_view = True
        self._decoded = list(map(with_all_dumps, self))
        self.log.require_data()
        return self._decoded

    def open(self, item: Input) -> Source | None:
        """Return a profile's bytes, or None if the file is skipped."""
        log = self.log
        if self._is_side_input(item):
            log.lone_side_file = item.name
            return None
        if item.folder and not item.is_url and not os.path.isfile(item.name):
            log.passed_over.append((item.folder, item.name))
            return None
        source, fault = self._try_to_open(item)
        if item.folder:
            if source and format_of(source.data) not in FROM_PROCESSES:
                log.passed_over.append((item.folder, item.name))
                return None
            log.folder_kinds.setdefault(item.folder, set())
        if fault:
            self._fault(item.name, fault)
            if not source or format_of(source.data) not in FROM_PROCESSES:
                log.skipped += 1
                return None
        return source

    def decode(self, item: Input, source: Source) -> ProfileFile | None:
        """Return the decoded file, or None if it is skipped because of an error."""
        try:
            form = require_format(source)
            side = self._side_file(item, source, form)
            if isinstance(side, Recording):
                return self._recorded(item, source, side)
            contents = form.read(source, lambda error: self._fault(source.name, error))
            if isinstance(contents, Recording):
                return self._recorded(item, source, contents)
        except MemprofError as error:
            self._fault(source.name, error)
            self.log.skipped += 1
            return None
        if isinstance(contents, DumpReader):
            dumps = self._logged(contents, source.name, side)
            return ProfileFile(item, form, source.compression, dumps)
        self.log.files += 1
        return ProfileFile(item, form, source.compression, contents)

    def _recorded(self, item: Input, source: Source, recording: Recording) -> ProfileFile:
        dump = dump_of(recording)
        self.log.probe.add_recording(recording)
        self.log.files += 1
        self.log.dumps += 1
        return ProfileFile(item, RECORDING, source.compression, [dump])

    def _is_side_input(self, item: Input) -> bool:
        try:
            return is_side_input(item, self._opener, self._names)
        except MemprofError:
            return False  # the error is reported when it is opened as a profile

    def _side_file(self, item: Input, raw: Source, form: Format) -> SideFile | Recording | None:
        """Return what the recorder wrote beside this file. A recording takes the file's place."""
        if form is not PLACEHOLDER and (form is not RAW or self.log.is_llvm_view):
            return None
        try:
            if (source := open_side_file(item, self._opener)) is None:
                return None
            side = read_recording(source) if is_recording(source.data) else read_side_file(source)
            if isinstance(side, Recording):
                belongs = form is PLACEHOLDER or is_of_one_process(raw, side)
                if belongs and form is RAW and is_dumped_whole(raw, side):
                    return None
            else:
                belongs = side.belongs_to(raw.data)
        except MemprofError as error:
            self._fault(error.path or item.name, error)
            return None
        if not belongs:
            self.log.probe.stale.append(source.name)
        return side if belongs else None

    def _from_own_recording(self, dump: Dump, name: str) -> Dump:
        """Return the dump as the recording inside it has it, or as it is if that is damaged."""
        try:
            recording = read_recording(Source(name, dump.recording))
            whole = dump_of(recording)
        except MemprofError as error:
            self._fault(name, error)
            return dump
        self.log.probe.add_recording(recording)
        # A merge writes the version of its inputs, for the llvm-profdata that reads those.
        has_build_ids = RAW_FORMATS[dump.version].has_build_ids
        return replace(whole, version=dump.version) if has_build_ids else whole

    def _logged(self, reader: DumpReader, name: str, side: SideFile | None) -> Iterator[Dump]:
        log, before = self.log, self.log.dumps
        latest: dict[int, Dump] = {}  # each dump of our runtime holds all of its process so far
        for dump in reader:
            log.dumps += 1
            log.versions.add(dump.version)
            if len(dump.stack_ids) > len(dump.stack_of_mib):
                log.spare_stacks.append(name)
            if dump.recording and not log.is_llvm_view:
                dump = self._from_own_recording(dump, name)
                if dump.token:
                    latest[dump.token] = dump
                    continue
            elif side:
                dump = joined(dump, side)
                log.probe.add(side, dump)
            yield dump
        yield from latest.values()
        log.files += log.dumps > before
        log.skipped += log.dumps == before
        if reader.foreign_bytes:
            log.noisy.append((name, reader.foreign_bytes))

    def _try_to_open(self, item: Input) -> tuple[Source | None, MemprofError | None]:
        try:
            return self._opener(item), None
        except BrokenStreamError as error:
            salvaged, error.salvaged = error.salvaged, None  # the log keeps the error
            return salvaged, error
        except MemprofError as error:
            return None, error

    def _fault(self, name: str, error: MemprofError) -> None:
        if not self.keep_going:
            raise error
        error.__cause__ = error.__context__ = None  # their frames hold the file's bytes
        self.log.faults.append((without_secrets(name), error.with_traceback(None)))


def with_all_dumps(file: ProfileFile) -> ProfileFile:
    """Return the file with all its dumps decoded into a list."""
    if isinstance(file.contents, Iterator):
        return file._replace(contents=list(file.contents))
    return file
