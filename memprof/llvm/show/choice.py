"""Decide what `show` prints: what llvm-profdata would, or our merge where it cannot."""

from typing import TYPE_CHECKING, cast

import numpy as np

from memprof.analysis.tables.hotness import Thresholds
from memprof.base.notices import announce, warn
from memprof.base.units import number_ranges, share_of_bytes
from memprof.errors import MemprofError
from memprof.formats.indexed.profile import IndexedProfile
from memprof.formats.raw.writer import field_losses
from memprof.formats.releases import conversion, newest_reader, release_numbered, unreadable_error
from memprof.llvm.show.folding import NotFoldableError, fold_like_llvm
from memprof.llvm.show.mirror import Mirror, mirror_dump
from memprof.llvm.show.view import AddressSet, IndexView, View, view_of_heap
from memprof.llvm.summary import NEVER_HOT
from memprof.loading.collect import warn_of_counters
from memprof.loading.loader import attach_binaries, merge_inputs
from memprof.loading.reading import Reading
from memprof.loading.reading_log import BUILDS, DOUBLE_COUNTING, PROBE
from memprof.model.dump import Dump
from memprof.model.heap import Heap
from memprof.schemas.indexed import FIRST_TO_SHOW, FIRST_WITH_CALLEES
from memprof.schemas.releases import NEWEST_TESTED, Release
from memprof.symbols.binaries import Binaries

if TYPE_CHECKING:
    from memprof.formats.indexed.reader import IndexFile


def load_view(
    reading: Reading, binaries: Binaries, llvm: int | None, arguments: str
) -> tuple[View | IndexView, bool]:
    """Return the view, and whether it equals LLVM's. Messages quote `arguments`."""
    release = None if llvm is None else showing_release(llvm)
    if reading.inputs[0].folder:
        return _true_view(reading, binaries, release, "it is a folder"), False
    (file,) = reading.decoded()
    if isinstance(file.contents, Heap):
        return _true_view(reading, binaries, release, "it is a snapshot"), False
    if not isinstance(file.contents, list):
        return _view_of_index(cast("IndexFile", file.contents), llvm), True

    dumps, versions = file.contents, reading.log.versions
    if release and (unreadable := versions - set(release.reads)):
        raise unreadable_error(reading.name, min(unreadable), release)
    reader = release or newest_reader(versions)
    try:
        folded = fold_like_llvm(dumps, reader)
    except NotFoldableError as reason:
        return _true_view(reading, binaries, release, str(reason)), False

    mirror = mirror_dump(folded, reading.name, binaries, reader)
    _warn_of_omissions(mirror, folded, arguments)
    # Only a merge tells what several dumps count twice, and one dump is spared its cost.
    for notice in reading.log.notices(merge_inputs(reading).total_size if len(dumps) > 1 else 0):
        if notice.kind == DOUBLE_COUNTING:
            advice = f"no tool can undo that, but `memprof top {arguments}` adds the dumps exactly"
            warn(f"{notice.message}; {advice}")
        elif notice.kind != BUILDS:
            announce([notice])
    return mirror.view, True


def showing_release(number: int) -> Release:
    release = release_numbered(number)
    if not release.shows_yaml:
        raise MemprofError(
            f"--llvm {number}: that llvm-profdata prints no YAML",
            remedy=f"use --llvm {number + 1}, which reads the same raw version",
        )
    return release


def index_view(
    profile: IndexedProfile, llvm: int | None, thresholds: Thresholds = NEVER_HOT
) -> IndexView:
    release = release_numbered(llvm or NEWEST_TESTED)
    if release.number < FIRST_TO_SHOW:
        raise MemprofError(
            f"--llvm {llvm}: that llvm-profdata cannot print an index",
            remedy=f"use --llvm {FIRST_TO_SHOW} or later, or leave it out",
        )
    if release.number < FIRST_WITH_CALLEES and profile.extras:
        raise MemprofError(
            f"--llvm {llvm}: its YAML has no place for the profile's callees or static data",
            remedy=f"use --llvm {FIRST_WITH_CALLEES} or later, or leave it out",
        )
    return IndexView(release, profile, thresholds)


def _view_of_index(file: "IndexFile", llvm: int | None) -> IndexView:
    from memprof.formats.indexed.reader import readers_of

    view = index_view(file.profile, llvm)
    if llvm and file.format and llvm not in (readers := readers_of(file.format)):
        raise MemprofError(
            f"is {file.description}, which LLVM {llvm} cannot read (LLVM {number_ranges(readers)} "
            "can)",
            path=file.name,
            remedy="leave out --llvm, or convert it with "
            f"`{conversion(file.name, view.release, suffix='.profdata')}`",
        )
    warn_of_counters(file)
    return view


def _true_view(reading: Reading, binaries: Binaries, release: Release | None, reason: str) -> View:
    name, heap = reading.name, attach_binaries(merge_inputs(reading), binaries)
    binaries.check_used(name)
    announce(notice for notice in reading.notices(heap) if notice.kind != PROBE)
    warn(f"{name}: llvm-profdata cannot show it ({reason}), so this is the YAML of the true merge")
    return merged_view(heap, release, name)


def merged_view(heap: Heap, release: Release | None, name: str) -> View:
    """Return LLVM's view of a merged heap, and warn about what that view leaves out."""
    release = release or newest_reader([heap.origin.raw_version])
    version = (
        heap.origin.raw_version if heap.origin.raw_version in release.reads else release.writes
    )
    view = view_of_heap(heap, release, version)
    for loss in field_losses(heap.mibs, version):
        warn(f"{name}: {loss}")
    if isinstance(view.contents, AddressSet):
        warn(_NO_NAMES)
    elif (hidden := view.contents.stacks.lengths == 0).any():
        share = share_of_bytes(heap.mibs.total("total_size", hidden), heap.total_size)
        warn(
            f"LLVM's YAML hides {np.count_nonzero(hidden):,} of {len(heap):,} contexts, {share}, "
            "that have no frame with debug info; `memprof top` shows them"
        )
    return view


_NO_NAMES = (
    "stacks are printed as addresses; for names, give the program, built with -gmlt, as "
    "--profiled-binary PROGRAM"
)


def _warn_of_omissions(mirror: Mirror, dump: Dump, truth: str) -> None:
    mibs = mirror.view.contents.mibs
    if isinstance(mirror.view.contents, AddressSet):
        build_id = dump.segments[0].build_id.hex() if dump.segments else ""
        warn(f"{_NO_NAMES} (build id {build_id})" if build_id else _NO_NAMES)
        return
    total, omissions = mibs.total("total_size"), []
    if mirror.hidden.any():
        share = share_of_bytes(mibs.total("total_size", mirror.hidden), total)
        omissions.append(f"hides {mirror.hidden.sum():,} of {len(mibs):,} contexts, {share}")
    if mirror.displaced.any():
        share = share_of_bytes(mibs.total("total_size", mirror.displaced), total)
        omissions.append(f"charges {share} to a caller")
    if omissions:
        warn(
            f"LLVM's view {', and '.join(omissions)}, as it drops the frames of shared libraries "
            f"and of code without debug info; `memprof top {truth}` shows all"
        )
