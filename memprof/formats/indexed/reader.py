"""Read an indexed file, and tell which clang can use it."""

from typing import Any, NamedTuple

from memprof.base.files.source import Source
from memprof.base.units import number_ranges
from memprof.errors import MemprofError
from memprof.formats.indexed.file_bytes import WORD_BYTES, DamagedIndexError, FileBytes, require
from memprof.formats.indexed.profile import IndexedProfile
from memprof.formats.indexed.section import read_section
from memprof.schemas import indexed as schema
from memprof.schemas.indexed import IndexFormat


class IndexFile(NamedTuple):
    name: str
    profile: IndexedProfile
    format: IndexFormat | None  # None: YAML
    has_counters: bool = False  # of PGO, beside the heap profile

    @property
    def description(self) -> str:
        form = f"indexed, MemProf V{self.format.version}" if self.format else "indexed YAML"
        return form if self.profile.can_hint else f"{form}, without access densities"

    @property
    def readers(self) -> tuple[int, ...]:
        """The clang releases that take hints from it. None reads YAML."""
        return readers_of(self.format) if self.format and self.profile.can_hint else ()


def readers_of(form: IndexFormat) -> tuple[int, ...]:
    return tuple(
        number
        for number, reader in schema.INDEX_READERS.items()
        if form.outer <= reader.newest_outer
        and form.version in reader.versions
        and (reader.any_schema or form.fields == reader.written.fields)
    )


def read_index(source: Source) -> IndexFile:
    try:
        return _read_binary(source.name, FileBytes(source.data))
    except DamagedIndexError as error:
        raise MemprofError(
            f"damaged or cut-off index ({error})",
            path=source.name,
            remedy="copy it again, or make it again with `memprof merge`",
        ) from error


def _read_binary(name: str, span: FileBytes) -> IndexFile:
    preamble, at = span.parse(schema.PREAMBLE, 0, "header")
    outer = preamble.Version
    if not preamble.Flags & schema.HAS_MEMPROF:
        raise MemprofError(
            "is a PGO or coverage profile with no MemProf section (llvm-profdata drops that "
            "section when it merges indexed files)",
            path=name,
            remedy="name the raw heap profiles, or an index made from them",
        )
    if outer not in schema.OUTER_VERSIONS:
        raise _unknown(name, f"index version {outer}", number_ranges(schema.OUTER_VERSIONS))
    header, _ = span.parse(schema.header(outer), at, "header")
    _require_ending(span, header)

    first = span.parse(schema.WORD, header.MemProfOffset, "MemProf header")[0].Value
    version = 0 if first > header.MemProfOffset else first  # V0 starts with an offset
    if version not in schema.SECTION_FORMATS:
        raise _unknown(name, f"MemProf version {version}", number_ranges(schema.SECTION_FORMATS))
    profile = read_section(span, header.MemProfOffset, version)
    counters, _ = span.parse(schema.TABLE_INDEX, header.HashOffset, "table of counters")
    has_counters = bool(counters.NumEntries or header.get("TemporalProfTracesOffset"))
    return IndexFile(name, profile, IndexFormat(outer, version, profile.fields), has_counters)


def _require_ending(span: FileBytes, header: Any) -> None:
    """Nothing here needs the last sections, but clang refuses a file that lacks them."""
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
