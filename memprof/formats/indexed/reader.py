"""Read an indexed file, and tell which clang can use it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, NamedTuple

from memprof.base.files.source import Source
from memprof.base.units import number_ranges
from memprof.errors import MemprofError
from memprof.formats.indexed.counters import Counters, read_counters
from memprof.formats.indexed.file_bytes import WORD_BYTES, DamagedIndexError, FileBytes, require
from memprof.formats.indexed.profile import IndexedProfile
from memprof.formats.indexed.section import read_section
from memprof.schemas import indexed as schema
from memprof.schemas.indexed import IndexFormat


class IndexFile(NamedTuple):
    """A decoded index, in binary or YAML form."""

    name: str
    profile: IndexedProfile
    format: IndexFormat | None  # None: YAML
    counters: Counters | None = None  # of PGO, beside the heap profile

    @property
    def has_counters(self) -> bool:
        return self.counters is not None

    @property
    def description(self) -> str:
        form = f"indexed, MemProf V{self.format.version}" if self.format else "indexed YAML"
        return form if self.profile.can_hint else f"{form}, without access densities"

    @property
    def readers(self) -> tuple[int, ...]:
        """The clang releases that can take hints from it. No release reads YAML."""
        return readers_of(self.format) if self.format and self.profile.can_hint else ()


def readers_of(form: IndexFormat) -> tuple[int, ...]:
    """Return the clang releases that read this format."""
    return tuple(
        number
        for number, reader in schema.INDEX_READERS.items()
        if form.outer <= reader.newest_outer
        and form.version in reader.versions
        and (reader.any_schema or form.fields == reader.written.fields)
    )


def read_index(source: Source) -> IndexFile:
    name, span = source.name, FileBytes(source.data)
    if lacks_heap_profile(source.data[: schema.PREAMBLE.sizeof()]):
        raise MemprofError(
            "is a PGO or coverage profile with no MemProf section (llvm-profdata drops that "
            "section when it merges indexed files)",
            path=name,
            remedy="name the raw heap profiles, or an index made from them",
        )
    with _reporting_damage(name):
        outer, header, counters = _read_outer(name, span)
        first = span.parse(schema.WORD, header.MemProfOffset, "MemProf header")[0].Value
        version = 0 if first > header.MemProfOffset else first  # V0 starts with an offset
        if version not in schema.SECTION_FORMATS:
            known = number_ranges(schema.SECTION_FORMATS)
            raise _unknown(name, f"MemProf version {version}", known)
        profile = replace(read_section(span, header.MemProfOffset, version), path=name)
    return IndexFile(name, profile, IndexFormat(outer, version, profile.fields), counters)


def lacks_heap_profile(head: bytes) -> bool:
    """Whether this is the start of an indexed file that has no MemProf section."""
    if len(head) < schema.PREAMBLE.sizeof() or not head.startswith(schema.MAGIC_BYTES):
        return False
    return not schema.PREAMBLE.parse(head).Flags & schema.HAS_MEMPROF


def read_only_counters(source: Source) -> Counters | None:
    """Return the PGO counters of an indexed file that has no heap profile."""
    with _reporting_damage(source.name):
        return _read_outer(source.name, FileBytes(source.data))[2]


@contextmanager
def _reporting_damage(name: str) -> Iterator[None]:
    try:
        yield
    except DamagedIndexError as error:
        raise MemprofError(
            f"damaged or cut-off index ({error})",
            path=name,
            remedy="copy it again, or make it again with `memprof merge`",
        ) from error


def _read_outer(name: str, span: FileBytes) -> tuple[int, Any, Counters | None]:
    """The outer version, the header and the counters."""
    preamble, at = span.parse(schema.PREAMBLE, 0, "header")
    outer = preamble.Version
    if outer < min(schema.OUTER_VERSIONS):
        raise MemprofError(
            f"index version {outer} has no room for a heap profile",
            path=name,
            remedy="write it again with the llvm-profdata of your clang",
        )
    if outer not in schema.OUTER_VERSIONS:
        raise _unknown(name, f"index version {outer}", number_ranges(schema.OUTER_VERSIONS))
    header, at = span.parse(schema.header(outer), at, "header")
    _require_ending(span, header)
    return outer, header, read_counters(span, preamble, header, at)


def _require_ending(span: FileBytes, header: Any) -> None:
    """Check the last sections. We do not use them, but clang refuses a file without."""
    for offset in (header[name] for name in schema.SIZED_SECTIONS if name in header):
        require(offset > header.MemProfOffset, "its sections are out of order")
        size = span.parse(schema.WORD, offset, "last section")[0].Value
        span.require_inside(offset + WORD_BYTES + size, "last section")


def _unknown(name: str, version: str, known: str) -> MemprofError:
    return MemprofError(
        f"{version} is unknown or newer than this memprof reads ({known})",
        path=name,
        remedy="upgrade memprof",
    )
