"""Choose the version and the fields of an index from the user's options."""

from typing import NamedTuple

from memprof.analysis.tables.hotness import Thresholds
from memprof.base.units import number_ranges
from memprof.errors import MemprofError
from memprof.formats.indexed.counters import Counters
from memprof.formats.indexed.reader import readers_of
from memprof.formats.releases import release_numbered
from memprof.schemas.indexed import HINT_FIELDS, INDEX_READERS, PORTABLE, WRITTEN, IndexFormat
from memprof.schemas.mib import MEASURED_FIELDS, MIB_FIELDS, MibField
from memprof.symbols.binaries import Binaries


class IndexRequest(NamedTuple):
    """The options of `merge` that concern an index."""

    path: str
    llvm: int | None
    thresholds: Thresholds
    version: int | None = None
    full_schema: bool = False
    binaries: Binaries | None = None  # their code tells which calls can get a hint

    def form(
        self, held: tuple[MibField, ...] = (), counters: Counters | None = None
    ) -> IndexFormat:
        """Return the format to write, or raise if the wanted clang cannot read it.

        `held` are the fields of an input index. They are kept, unless --memprof-version is given.
        """
        reader = None
        if self.llvm is not None:
            reader = INDEX_READERS.get(release_numbered(self.llvm).number)
            if reader is None:
                raise MemprofError(
                    f"--llvm {self.llvm}: that clang takes no hints from a heap profile",
                    remedy=f"name one of {number_ranges(INDEX_READERS)}",
                )
        form = reader.written if reader else PORTABLE
        if self.version is not None:
            form = WRITTEN[self.version]
        if form.version > 0 and self.full_schema:
            form = form._replace(fields=MIB_FIELDS)
        elif form.version > 0 and self.version is None:
            fields = (field for field in MEASURED_FIELDS if field in (*held, *HINT_FIELDS))
            form = form._replace(fields=tuple(fields))
        if reader and form.version not in reader.versions:
            raise MemprofError(
                f"--llvm {self.llvm}: that clang does not read MemProf V{form.version} (clang "
                f"{number_ranges(readers_of(form))} can)",
                remedy="leave out --memprof-version or --llvm",
            )
        if counters is None:
            return form
        form = form._replace(outer=counters.outer)
        if not readers_of(form) or (reader and self.llvm not in readers_of(form)):
            clang = f"clang {self.llvm}" if reader else f"a clang that reads V{form.version}"
            raise MemprofError(
                f"not written: the PGO counters have index version {counters.outer}, which is too "
                f"new for {clang}",
                path=self.path,
                remedy="make them with the llvm-profdata of your clang",
            )
        return form
