"""Expand the paths, directories and lists that users give into the files to read."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from memprof.base.arrays import U64_MAX
from memprof.base.files.locks import WORK_FILE_PREFIX
from memprof.base.files.overwriting import is_an_output, would_be_lost
from memprof.base.files.source import Origin, name_of
from memprof.base.files.text import QUOTES, read_text, unquoted
from memprof.base.notices import warn
from memprof.errors import MemprofError, file_error, without_secrets
from memprof.formats.readers import SNAPSHOT
from memprof.loading.replacing import is_read_from_folders, is_recorded_run

_MAGIC_BYTES = 8
_URL = re.compile(r"(\w+::)*\w[\w+.-]+://")
_URL_TAIL = re.compile(r"(?:(https?://[^?]*)|((?!http).*?://.*?(?=::\w+://)))(.*)")
_WEIGHT_COLUMN = re.compile(r"""(["']?[-+]?[\d.]+["']?) *[,;\t]""")


class Input(NamedTuple):
    """One file, URL or stream to read."""

    origin: Origin
    weight: int = 1
    folder: str = ""  # its directory, if that was given; other formats than raw are then skipped

    @property
    def name(self) -> str:
        return name_of(self.origin)

    @property
    def is_url(self) -> bool:
        origin = self.origin
        return isinstance(origin, str) and bool(_URL.match(origin)) and not os.path.exists(origin)

    @property
    def name_and_tail(self) -> tuple[str, str]:
        """The name, split from what follows it in a URL: a query, or `::ARCHIVE`."""
        match = _URL_TAIL.fullmatch(self.name) if self.is_url else None
        return (match[1] or match[2], match[3]) if match else (self.name, "")


def names_a_snapshot(inputs: Iterable[Input]) -> bool:
    """Whether one of the inputs is a plain snapshot file, named by itself."""
    for item in inputs:
        if not item.folder and os.path.isfile(item.name):
            with suppress(OSError), open(item.name, "rb") as file:
                if SNAPSHOT.recognizes(file.read(_MAGIC_BYTES)):
                    return True
    return False


def describe(inputs: list[Input]) -> str:
    """A short name for the inputs, for messages."""
    names = list(dict.fromkeys(item.folder or item.name for item in inputs))
    return without_secrets(names[0]) if len(names) == 1 else "the profiles"


def expand_folders(inputs: Iterable[Input], output: str | None = None) -> list[Input]:
    """Replace each folder with what is in it, except the command's own `output`."""
    expanded = []
    for item in inputs:
        if isinstance(item.origin, str | os.PathLike) and os.path.isdir(item.origin):
            expanded += _folder_entries(item, output)
        else:
            expanded.append(item)
    if not expanded:
        raise MemprofError(
            "no profile was given", remedy="name a memprof.profraw.PID file or a folder"
        )
    if sum(item.origin == "-" for item in expanded) > 1:
        raise MemprofError("can be read only once", path="standard input", remedy="give `-` once")
    return expanded


def _folder_entries(item: Input, output: str | None) -> list[Input]:
    try:
        names = sorted(os.listdir(item.name))
    except OSError as error:
        raise file_error(item.name, error) from error
    paths = [os.path.join(item.name, n) for n in names if not n.startswith(WORK_FILE_PREFIX)]
    paths = [path for path in paths if not _is_earlier_output(path, output)]
    if not paths:
        raise no_profiles_in(item.name)
    return [Input(path, item.weight, item.name) for path in paths]


def _is_earlier_output(path: str, output: str | None) -> bool:
    """Whether a file in an input directory is this command's output from last time.

    Raises if the output would replace a recorded run.
    """
    is_guarded = is_an_output(path)
    is_named = (
        output and os.path.isfile(output) and os.path.realpath(path) == os.path.realpath(output)
    )
    if not (is_guarded or is_named):
        return False
    if is_read_from_folders(path) if is_guarded else is_recorded_run(path):
        raise would_be_lost(path)
    return True


def no_profiles_in(folder: str) -> MemprofError:
    """Return the error for a directory without a raw profile."""
    return MemprofError(
        "holds no raw profile (snapshots, indexes and subfolders are not looked at)",
        path=folder,
        remedy="name the files, or the folder of the memprof.profraw.PID files",
    )


def parse_weighted(text: str, where: str = "--weighted-input") -> Input:
    """Parse `WEIGHT,FILE`. `where` names its source in errors."""
    weight, comma, path = (unquoted(part) for part in text.partition(","))
    if not (comma and path and re.fullmatch("[0-9]{1,20}", weight) and 0 < int(weight) <= U64_MAX):
        raise MemprofError(
            f"{text!r} is not WEIGHT,FILE with a whole weight of 1 or more",
            path=where,
            remedy="write it as in 3,run.raw",
        )
    return Input(path, int(weight))


def read_input_list(path: str) -> list[Input]:
    """Read a file of `FILE` or `WEIGHT,FILE` lines, as llvm-profdata's --input-files."""
    inputs = list(_listed(read_text(path, "a list of files"), name_of(path)))
    if not inputs:
        raise MemprofError(
            "lists no file", path=name_of(path), remedy="write one path on each line"
        )
    return [_as_saved_on_windows(item) for item in inputs]


def _listed(text: str, name: str) -> Iterator[Input]:
    for number, line in enumerate(map(str.strip, text.split("\n")), start=1):
        if not line or line.startswith("#"):
            continue
        if os.path.exists(whole := unquoted(line)):
            yield Input(whole)
            continue
        line = line.rstrip(",;\t")  # spreadsheets pad rows, with any of these separators
        if weight := _WEIGHT_COLUMN.match(line):
            line = f"{weight[1]},{line[weight.end() :]}"
            quoted_apart = line[0] not in QUOTES or line.count(line[0]) > 2
            yield parse_weighted(line if quoted_apart else unquoted(line), f"{name}, line {number}")
        elif line:
            yield Input(unquoted(line))


def _as_saved_on_windows(item: Input) -> Input:
    """If a listed path does not exist, try it with `/` for each backslash."""
    if item.is_url or os.path.exists(item.name):
        return item
    if os.path.exists(path := item.name.replace("\\", "/")):
        warn("some listed paths do not exist as written, so their backslashes were read as `/`")
        return item._replace(origin=path)
    return item
