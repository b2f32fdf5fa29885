"""Symbolize one dump with one binary, as llvm-profdata does, and find what that leaves out."""

from typing import NamedTuple

import numpy as np

from memprof.base.arrays import U64, Mask
from memprof.base.notices import warn
from memprof.errors import MemprofError
from memprof.llvm.records import build_records
from memprof.llvm.show.view import AddressSet, View
from memprof.model.dump import Dump
from memprof.model.frames import InlineChain
from memprof.model.mibs import ALL_FIELDS, Mibs
from memprof.model.modules import locate, mappings_of
from memprof.schemas.mib import MIB_FIELDS
from memprof.schemas.releases import Release
from memprof.symbols.binaries import Binaries, Match, WrongBinaryError


class Mirror(NamedTuple):
    """What llvm-profdata would print for a dump, and which contexts it gets wrong."""

    view: View
    hidden: Mask  # the contexts that LLVM drops
    displaced: Mask  # those that it keeps, but without the frame that allocates


def mirror_dump(dump: Dump, name: str, binaries: Binaries, release: Release) -> Mirror:
    """Return LLVM's view of a dump from `fold_like_llvm`. Without binaries, it has addresses."""
    pcs, every_stack, stacks = dump.pcs, dump.stacks, dump.stacks_of_mibs()
    mibs = _as_stored(dump)
    if not binaries:
        nothing = np.zeros(len(stacks), bool)
        view = View(release, dump.version, dump.segments, AddressSet(pcs, stacks, mibs))
        return Mirror(view, nothing, nothing)

    chains = _symbolize(dump, pcs, name, binaries, release)
    records = build_records(stacks, chains, mibs, release)
    kept = records.is_kept
    hidden = records.stacks.lengths == 0
    displaced = ~hidden & (stacks.first_where(kept) > 1)  # a stack starts in the allocator
    live_stacks = np.count_nonzero(every_stack.first_where(kept) < every_stack.lengths)
    spare = int(live_stacks - np.count_nonzero(~hidden))
    return Mirror(View(release, dump.version, dump.segments, records, spare), hidden, displaced)


def _as_stored(dump: Dump) -> Mibs:
    """Return the MIBs as LLVM prints them: with v1's wrong fields, and 0 for missing ones."""
    zeros = np.zeros(len(dump.stack_of_mib), np.uint64)
    columns = {field.column: dump.columns.get(field.column, zeros) for field in MIB_FIELDS}
    return Mibs(columns, np.full(len(zeros), ALL_FIELDS, np.uint64), dump.histograms)


def _symbolize(
    dump: Dump, pcs: U64, name: str, binaries: Binaries, release: Release
) -> list[InlineChain]:
    mappings = mappings_of(dump)
    modules = list(dict.fromkeys(mapping.module for mapping in mappings))
    matches = dict(zip(modules, binaries.match(modules), strict=True))
    binaries.check_used(name)
    match = _choose([matches[module] for module in modules], name, binaries)
    if not modules[0].fixed and not release.reads_pie:
        warn(f"llvm-profdata {release.number} refuses a PIE; this is what it would print otherwise")

    owners, located = locate(mappings, pcs)
    addresses = pcs.copy()  # LLVM looks up another module's PC as it is, and so finds nothing
    for number, mapping in enumerate(mappings):
        found = matches[mapping.module]
        if found and found.files == match.files:
            inside = owners == number
            addresses[inside] = located[inside] + np.uint64(found.shift % 2**64)

    dwarf = binaries.open_dwarf(match)
    if dwarf is None:
        raise MemprofError(
            "has no debug info (it is stripped, or was built without -gmlt), and no debug file "
            "was found",
            path=match.binary.path,
            remedy="name the unstripped binary or its debug file",
        )
    distinct, positions = np.unique(addresses, return_inverse=True)
    with dwarf:
        chains = binaries.symbolize(match, dwarf, distinct.tolist(), as_llvm=True)
    return [chains[position] for position in positions.tolist()]


def _choose(matches: list[Match | None], name: str, binaries: Binaries) -> Match:
    """Pick the one binary that LLVM would use: the program, else the first that was given."""
    found = [match for match in matches if match]
    if not found:
        given = ", ".join([*(binary.path for binary in binaries.named), *binaries.folders])
        raise WrongBinaryError(
            f"holds no binary of {name}",
            path=given,
            remedy="`memprof info` lists the build ids it needs",
        )
    named = [match for match in found if set(match.files) & set(binaries.named)]
    return matches[0] or (named or found)[0]
