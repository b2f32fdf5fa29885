"""Decide what `show` prints: LLVM's own view if LLVM has one, and else that of the true merge."""

from collections.abc import Sequence

import numpy as np

from memprof.errors import MemprofError, warn
from memprof.formats.detect import Kind, require_kind
from memprof.formats.raw_writer import field_losses
from memprof.formats.source import Source
from memprof.loading.collect import Collected, Collector, warn_of_counters
from memprof.loading.inputs import Input, expand_folders
from memprof.loading.load import collect, finish
from memprof.loading.mirror import Mirror, mirror_dump
from memprof.loading.releases import conversion, newest_reader, release_numbered, why_unreadable
from memprof.model.dump import Dump
from memprof.model.heap import Heap
from memprof.model.indexed import IndexedProfile
from memprof.model.llvm_merge import NotFoldableError, fold_like_llvm
from memprof.model.view import AddressSet, IndexView, View, view_of_heap
from memprof.schemas.indexed import FIRST_TO_SHOW, FIRST_WITH_CALLEES
from memprof.schemas.releases import NEWEST_TESTED, Release
from memprof.symbols.binaries import Binaries
from memprof.units import number_ranges, share_of_bytes, shell_word


def load_view(
    path: str, binary_paths: Sequence[str], llvm: int | None, keep_going: bool, output: str | None
) -> tuple[View | IndexView, bool]:
    """The view, and whether it mirrors LLVM's."""
    release = None if llvm is None else showing_release(llvm)
    binaries = Binaries(binary_paths)
    inputs = expand_folders([Input(path)], output)
    item, collector = inputs[0], Collector(keep_going)
    if item.folder:
        collected = collect(inputs, keep_going)
        return _true_view(collected, path, binaries, release, "it is a folder"), False

    source = collector.open(item)
    if source and (kind := require_kind(source)) is not Kind.RAW:
        if kind.is_index:
            return _view_of_index(source, llvm), True
        collector.add_source(item, source)
        collector.ledger.require_data()
        return _true_view(
            collector.result(), item.name, binaries, release, "it is a snapshot"
        ), False

    dumps = list(collector.dumps_of(source)) if source else []
    ledger = collector.ledger
    ledger.require_data()
    if release and (unreadable := ledger.versions - set(release.reads)):
        raise MemprofError(why_unreadable(item.name, min(unreadable), release))
    if len(dumps) > 1:
        collector.add_dumps(item, dumps)
    reader = release or newest_reader(ledger.versions)
    try:
        folded = fold_like_llvm(dumps, reader)
    except NotFoldableError as reason:
        if len(dumps) == 1:
            collector.add_dumps(item, dumps)
        return _true_view(collector.result(), item.name, binaries, release, str(reason)), False

    mirror = mirror_dump(folded, item.name, binaries, reader)
    for remark in ledger.remarks():
        warn(remark)
    truth = " ".join([shell_word(path), *(f"-b {shell_word(b)}" for b in binary_paths)])
    _warn_of_omissions(mirror, folded, truth)
    for doubt in ledger.double_counting(mirror.view.contents.mibs.total("total_size")):
        warn(f"{doubt}; no tool can undo that, but `memprof top {truth}` adds the dumps exactly")
    ledger.report_faults()
    return mirror.view, True


def showing_release(number: int) -> Release:
    release = release_numbered(number)
    if not release.shows_yaml:
        raise MemprofError(
            f"--llvm {number}: that llvm-profdata prints no YAML; use --llvm {number + 1}, which "
            "reads the same raw version"
        )
    return release


def index_view(profile: IndexedProfile, llvm: int | None) -> IndexView:
    release = release_numbered(llvm or NEWEST_TESTED)
    if release.number < FIRST_TO_SHOW:
        raise MemprofError(
            f"--llvm {llvm}: that llvm-profdata cannot print an index; use --llvm {FIRST_TO_SHOW} "
            "or later, or leave it out"
        )
    if release.number < FIRST_WITH_CALLEES and profile.extras:
        raise MemprofError(
            f"--llvm {llvm}: its YAML has no place for the profile's callees or static data; use "
            f"--llvm {FIRST_WITH_CALLEES} or later, or leave it out"
        )
    return IndexView(release, profile)


def _view_of_index(source: Source, llvm: int | None) -> IndexView:
    from memprof.formats.indexed.reader import read_index, readers_of

    file = read_index(source)
    view = index_view(file.profile, llvm)
    if llvm and file.format and llvm not in (readers := readers_of(file.format)):
        raise MemprofError(
            f"{file.name}: is {file.description}, which LLVM {llvm} cannot read (LLVM "
            f"{number_ranges(readers)} can); leave out --llvm, or convert it with "
            f"`{conversion(file.name, view.release, suffix='.profdata')}`"
        )
    warn_of_counters(file)
    return view


def _true_view(
    collected: Collected, name: str, binaries: Binaries, release: Release | None, reason: str
) -> View:
    heap = finish(collected, name, binaries, with_names=True)
    collected.ledger.report_faults()
    warn(f"{name}: llvm-profdata cannot show it ({reason}), so this is the YAML of the true merge")
    return merged_view(heap, release, name)


def merged_view(heap: Heap, release: Release | None, name: str) -> View:
    """LLVM's view of a true merge, with a warning for all that the view leaves out."""
    release = release or newest_reader([heap.version])
    version = heap.version if heap.version in release.reads else release.writes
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
        warn(_NO_NAMES + f" (build id {build_id})" * bool(build_id))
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
