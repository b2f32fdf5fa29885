"""The Python API: `load`, `Profile` and `diff`. docs/python.md describes every column."""

import html
import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import replace
from functools import cached_property
from typing import IO, TYPE_CHECKING, Any, Literal, cast

from memprof.analysis import fields as typed
from memprof.analysis.compare import diff as diffs
from memprof.analysis.compare.sides import chosen_sides
from memprof.analysis.fields.doubts import warn_without_histograms
from memprof.analysis.findings.coverage import modules_by_size
from memprof.analysis.findings.findings import Criteria
from memprof.analysis.findings.timeline import timeline_table
from memprof.analysis.holders import changes as holder_diffs
from memprof.analysis.holders import rows as holder_rows
from memprof.analysis.resident.breakdown import NOT_MEASURED, breakdown, rss_table
from memprof.analysis.sites.attribution import Attribution
from memprof.analysis.sites.options import DEFAULT_SITES, Patterns, SiteOptions
from memprof.analysis.table import Table
from memprof.analysis.tables import columns
from memprof.analysis.tables.hotness import CLANG_THRESHOLDS, Thresholds
from memprof.analysis.top import Query, top, top_offsets
from memprof.api.opening import open_profiles
from memprof.base.notices import warn
from memprof.loading.inputs import Input, expand_folders
from memprof.loading.loader import attach_types
from memprof.loading.repeat import Repeatable
from memprof.model.types import Statements
from memprof.output.terminal.tables import headline
from memprof.saving import Target, choose_format, merge, save_heap, suggested_format
from memprof.symbols.binaries import Binaries

if TYPE_CHECKING:
    import pandas as pd

Path = str | os.PathLike[str]
PathOrFile = Path | IO[bytes]
By = Literal["context", "function", "line", "file", "module", "type", "process"]
Moment = Literal["peak", "end"]
Only = Literal[
    "cold", "untouched", "churn", "peak", "live", "growing", "mapped", "pinned", "leaked"
]


class Profile:
    """The merge of one or more runs. Get one from `memprof.load`."""

    def __init__(
        self,
        attribution: Attribution,
        binaries: list[str],
        statements: Statements,
        inputs: Repeatable | None,
    ) -> None:
        self._attribution, self._heap = attribution, attribution.heap
        self._binary_paths, self._statements, self._inputs = binaries, statements, inputs

    @property
    def runs(self) -> int:
        """How many runs were merged. All figures are sums over them."""
        return self._heap.runs

    @property
    def sampled(self) -> int | None:
        """The SIZE of `run --sample`, if the figures are estimates from samples; else None."""
        return self._heap.origin.sampled

    @property
    def total_size(self) -> int:
        """The bytes allocated."""
        return self._heap.total_size

    @property
    def alloc_count(self) -> int:
        """The number of allocations."""
        return self._heap.mibs.total("alloc_count")

    def contexts(
        self, *, thresholds: Thresholds = CLANG_THRESHOLDS, through_wrappers: bool = True
    ) -> "pd.DataFrame":
        """A row for each call context: its site, every MIB field, means and hotness."""
        sites = SiteOptions(through_wrappers=through_wrappers)
        return _frame(columns.context_table(sites.apply(self._attribution), thresholds))

    def frames(self, *, through_wrappers: bool = True) -> "pd.DataFrame":
        """A row for each frame of each context, leaf first. Joins on `context`."""
        return _frame(columns.frame_table(self._attribution, through_wrappers))

    def histograms(self) -> "pd.DataFrame":
        """A row for each 8 bytes of each context that has a histogram. Joins on `context`."""
        return _frame(columns.histogram_table(self._heap))

    def modules(self) -> "pd.DataFrame":
        """A row for the program and for each shared library."""
        return _frame(modules_by_size(self._heap))

    def top(
        self,
        by: By = "function",
        *,
        sort: str | None = None,
        n: int = 0,
        focus: Patterns = None,
        hide: Patterns = None,
        through_wrappers: bool = True,
        only: Only | None = None,
        thresholds: Thresholds = CLANG_THRESHOLDS,
    ) -> "pd.DataFrame":
        """The rows of `memprof top`: the first `n`, or all."""
        sites = SiteOptions.of(hide, focus, through_wrappers)
        query = Query(by, sort, n, options=sites, only=only, criteria=Criteria(thresholds))
        return _frame(top(self._attributed(by), query).rows)

    def timeline(
        self,
        by: By | None = None,
        *,
        focus: Patterns = None,
        hide: Patterns = None,
        through_wrappers: bool = True,
    ) -> "pd.DataFrame":
        """A row for each sample of each process's live bytes; with `by`, for each site too."""
        sites = SiteOptions.of(hide, focus, through_wrappers)
        return _frame(timeline_table(self._attributed(by), by, sites))

    def rss(self, at: Moment = "peak") -> "pd.DataFrame":
        """A row for each process: its resident bytes, and the parts that they consist of."""
        result = breakdown(self._heap, at)
        if result is None:
            warn(NOT_MEASURED)
        return _frame(rss_table(result))

    def holders(
        self,
        at: Moment = "peak",
        *,
        depth: int = 0,
        focus: Patterns = None,
        hide: Patterns = None,
        through_wrappers: bool = True,
    ) -> "pd.DataFrame":
        """The rows of `memprof holders`: each variable and field that holds memory."""
        sites = SiteOptions.of(hide, focus, through_wrappers)
        rows = holder_rows.holders(self._attribution, at, depth, sites).rows
        frame = _frame_of_records([row.record() for row in rows], holder_rows.COLUMNS)
        return frame.astype({"untouched_size": "Int64"})

    def offsets(self, *, through_wrappers: bool = True) -> "pd.DataFrame":
        """The rows of `memprof top --offsets`: the hot and the untouched parts of objects."""
        query = Query(options=SiteOptions(through_wrappers=through_wrappers))
        return _frame(top_offsets(self._typed, query).rows)

    def types(self) -> "pd.DataFrame":
        """A row for each type that is allocated: its bytes, its padding and what could be saved."""
        typed.warn_untyped(self._typed.heap)
        return _frame(typed.type_table(typed.type_reports(DEFAULT_SITES.apply(self._typed))))

    def fields(self) -> "pd.DataFrame":
        """A row for each field and hole of each type, with its accesses. Joins on `type`."""
        warn_without_histograms(self._typed.heap)
        typed.warn_counts(self._typed.heap)
        return _frame(typed.field_table(typed.type_reports(DEFAULT_SITES.apply(self._typed))))

    def spare_capacity(self) -> "pd.DataFrame":
        """A row for each site whose vectors or strings had capacity that was never used."""
        warn_without_histograms(self._typed.heap)
        return _frame(typed.spare_capacity(DEFAULT_SITES.apply(self._typed)))

    def save(
        self,
        path: Path,
        format: str | None = None,
        *,
        llvm: int | None = None,
        thresholds: Thresholds = CLANG_THRESHOLDS,
    ) -> None:
        """Write what `memprof merge` would, in a format that by default follows the file's name."""
        name = os.fspath(path)
        if not (format or suggested_format(name) or llvm) and self._inputs and name != "-":
            format = "snapshot" if self._inputs.has_snapshot else None  # raw would lose the names
        target = Target(name, choose_format(name, format, llvm), llvm, thresholds)
        with self._inputs.saving_to(name, target.format) if self._inputs else nullcontext():
            self._save(target)

    def _save(self, target: Target) -> None:
        heap = self._heap
        # Indexes are merged by record, and a heap has lost their records.
        if target.format in ("indexed", "yaml") and self._inputs and self._inputs.is_unchanged:
            merge(self._inputs.reading(), self._binaries(), target)
            return
        save_heap(self._typed.heap if target.format == "snapshot" else heap, target)

    def __repr__(self) -> str:
        return f"<memprof.Profile: {headline(self._heap)}>"

    def _repr_html_(self) -> str:
        shown = ["name", "file", "line", "total_size", "alloc_count", "mean_size", "mean_lifetime"]
        table = self.top(n=10)[shown].to_html(index=False, float_format="{:,.1f}".format, na_rep="")
        return f"<p><b>memprof.Profile</b>: {html.escape(headline(self._heap))}</p>{table}"

    @cached_property
    def _typed(self) -> Attribution:
        """The profile with types. They are read on first use, as they need much more DWARF."""
        heap = attach_types(self._heap, self._binaries(), self._statements)
        return replace(self._attribution, heap=heap)

    def _binaries(self) -> Binaries:
        return Binaries(filter(os.path.exists, self._binary_paths))

    def _attributed(self, by: By | None) -> Attribution:
        return self._typed if by == "type" else self._attribution


def load(
    profiles: PathOrFile | Iterable[PathOrFile],
    binaries: Path | Iterable[Path] | None = None,
    *,
    keep_going: bool = False,
    allow_double_counting: bool = False,
    process: str | Iterable[str] = (),
    site_types: Mapping[str, str] | None = None,
    prefixes: Mapping[str, int] | None = None,
) -> Profile:
    """Read and merge profiles: a path, a folder, a file open for bytes, or a list of those.

    `binaries` are the program and its libraries, or folders of them, and give the names. With
    `keep_going`, what cannot be read is skipped with a warning. Bad input raises `MemprofError`,
    and whatever is dropped, guessed or in doubt is a `MemprofWarning`. `process` keeps only the
    processes of that name; it may be a shell pattern, or a list.

    A run that is given twice counts once, and overlapping dumps of one process are refused, unless
    you `allow_double_counting`.

    `site_types` states the type that a function or a `file:line` allocates, and `prefixes` the
    bytes that an allocator puts before each object.
    """
    paths = [binaries] if isinstance(binaries, str | os.PathLike) else list(binaries or ())
    found, lasting = Binaries(paths), [os.path.abspath(path) for path in paths]
    inputs = Repeatable(
        expand_folders(_inputs(profiles)),
        keep_going,
        lasting,
        "allow" if allow_double_counting else "refuse",
    )
    names = [process] if isinstance(process, str) else list(process)
    (profile,) = open_profiles(inputs.reading(), binaries=found, processes=names).profiles
    statements = Statements(tuple((site_types or {}).items()), tuple((prefixes or {}).items()))
    return Profile(profile, lasting, statements, inputs)


def diff(
    base: Profile | PathOrFile | Iterable[PathOrFile],
    new: Profile | PathOrFile | Iterable[PathOrFile],
    by: By | Literal["holder"] = "function",
    *,
    at: Moment = "peak",
    focus: Patterns = None,
    hide: Patterns = None,
    through_wrappers: bool = True,
) -> "pd.DataFrame":
    """The rows of `memprof diff`: what changed per run, largest change first.

    Each side is a `Profile`, or what `load` takes; snapshots need no binaries. `at` is the moment
    that holders are compared at.
    """
    sites = SiteOptions.of(hide, focus, through_wrappers)
    old, current = (side if isinstance(side, Profile) else load(side) for side in (base, new))
    if by == "holder":
        changes = holder_diffs.holder_changes(old._attribution, current._attribution, at, sites)
        return _frame_of_records(changes.rows, holder_diffs.COLUMNS)
    sides = chosen_sides(old._attributed(by), current._attributed(by), sites)
    return _frame(diffs.diff(*sides, by).changes)


def _inputs(profiles: PathOrFile | Iterable[PathOrFile]) -> list[Input]:
    if isinstance(profiles, str | os.PathLike) or hasattr(profiles, "read"):
        return [Input(cast(PathOrFile, profiles))]
    sources = list(profiles) if isinstance(profiles, Iterable) else [profiles]
    if not all(isinstance(item, str | os.PathLike) or hasattr(item, "read") for item in sources):
        raise TypeError("load takes paths and open files; wrap bytes in io.BytesIO")
    return [Input(source) for source in sources]


def _frame(table: Table) -> "pd.DataFrame":
    from memprof.analysis.tables.dataframes import to_frame

    return to_frame(table)


def _frame_of_records(records: list[dict[str, Any]], names: Sequence[str]) -> "pd.DataFrame":
    import pandas as pd

    return pd.DataFrame(records, columns=list(names))
