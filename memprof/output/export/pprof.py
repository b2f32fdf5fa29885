"""A profile in pprof's format. Stacks start at their site, so pprof's `flat` is `top`'s bytes."""

import gzip
from collections.abc import Iterable
from typing import BinaryIO

import numpy as np

from memprof.analysis.sites.attribution import Attribution, NamedFrame, site_stacks
from memprof.analysis.table import number_distinct
from memprof.analysis.tables.columns import HEAP_COLUMNS
from memprof.analysis.tables.hotness import HOTNESS, Thresholds, classify
from memprof.base.arrays import Index
from memprof.base.arrays.ragged import Ragged
from memprof.base.notices import warn
from memprof.errors import MemprofError
from memprof.model.heap import Heap
from memprof.model.mibs import Mibs
from memprof.output.export import pprof_wire as wire
from memprof.schemas import pprof as schema

_SAMPLE_TYPES = {
    "alloc_count": ("alloc_objects", "count"),
    "total_size": ("alloc_space", "bytes"),
    "total_access_count": ("accesses", "count"),
    "live_count": ("inuse_objects", "count"),
    "live_size": ("inuse_space", "bytes"),
    "peak_count": ("peak_objects", "count"),
    "peak_size": ("peak_space", "bytes"),
    "mapped_size": ("mapped_space", "bytes"),
    "pinned_size": ("pinned_space", "bytes"),
    "leaked_count": ("leaked_objects", "count"),
    "leaked_size": ("leaked_space", "bytes"),
}


class _Strings:
    def __init__(self) -> None:
        self.numbers = {"": 0}

    def __call__(self, texts: Iterable[str]) -> list[int]:
        return [self.numbers.setdefault(text, len(self.numbers)) for text in texts]


def write_pprof(
    attribution: Attribution, thresholds: Thresholds, out: BinaryIO, weight: str = "total_size"
) -> None:
    """Write a gzipped pprof profile with a sample for each context. `weight` is shown by
    default."""
    heap, text = attribution.heap, _Strings()
    columns = _known_columns(heap.mibs)
    types, units = ([_SAMPLE_TYPES[column][part] for column in columns] for part in (0, 1))
    stacks = _location_stacks(attribution)
    used = np.flatnonzero(np.bincount(stacks.values))
    mapping_ids, mappings = _mappings(heap, text)
    function_ids, functions = _functions(attribution, text)
    parts = {
        "sample_type": wire.messages(schema.VALUE_TYPE, type=text(types), unit=text(units)),
        "sample": _samples(stacks, heap.mibs, columns, classify(heap.mibs, thresholds), text),
        "mapping": mappings,
        "location": _locations(attribution, used, mapping_ids, function_ids),
        "function": functions,
    }
    default = text([_SAMPLE_TYPES[weight][0]] if weight in columns else [])
    sampled = heap.origin.sampled
    comments = text([f"estimated from one sample for each {sampled} bytes"] if sampled else [])
    parts["string_table"] = wire.strings(list(text.numbers))
    with gzip.GzipFile("", "wb", compresslevel=4, fileobj=out, mtime=0) as packed:
        for name, bodies in parts.items():
            packed.write(wire.delimited(schema.PROFILE[name], bodies).values.data)
        packed.write(wire.numbers(schema.PROFILE["default_sample_type"], default).values.data)
        packed.write(wire.numbers(schema.PROFILE["comment"], comments).values.data)


def _known_columns(mibs: Mibs) -> list[str]:
    """Return the figures that every context has, as pprof cannot mark a value as missing."""
    known = []
    for column, (name, _) in _SAMPLE_TYPES.items():
        if column in HEAP_COLUMNS and not mibs.has(column).any():
            continue  # this kind of recording never has the figure
        if not mibs.has(column).all():
            warn(f"not every context has a {column}, so the sample type {name} is left out")
        elif mibs.total(column) >= 2**63:
            raise MemprofError(
                f"{column} adds up to 2^63 or more, which pprof cannot hold",
                remedy="use --format csv",
            )
        else:
            known.append(column)
    return known


def _location_stacks(attribution: Attribution) -> Ragged:
    """Return each context's stack of pprof locations, each numbered by its innermost frame.

    A location also holds the frames that this one was inlined into. So a site in the middle of an
    inline chain gets a location of its own.
    """
    stacks = site_stacks(attribution)
    is_first = np.roll(~stacks.lookup(attribution.flags("inline")).values, 1)
    is_first[stacks.starts] = True
    return stacks.keep(is_first)


def _samples(
    stacks: Ragged, mibs: Mibs, columns: list[str], hotness: Index, text: _Strings
) -> Ragged:
    ids = wire.varints(np.arange(int(stacks.values.max(initial=0)) + 1) + 1)
    fields = [wire.delimited(schema.SAMPLE["location_id"], stacks.expand(ids))]
    fields += [wire.numbers(schema.SAMPLE["value"], mibs[column]) for column in columns]
    labels = wire.messages(schema.LABEL, key=text(["hotness"] * len(HOTNESS)), str=text(HOTNESS))
    # The last row, which UNKNOWN picks, is no label at all.
    choices = [wire.delimited(schema.SAMPLE["label"], labels), Ragged.blank(1, np.uint8)]
    return Ragged.side_by_side([*fields, Ragged.stacked(choices).take(hotness)])


def _mappings(heap: Heap, text: _Strings) -> tuple[Index, Ragged]:
    """The id of each module's mapping, or 0. pprof takes the first mapping for the program."""
    real = [number for number, module in enumerate(heap.modules) if module.is_real]
    real.sort(key=lambda number: not heap.modules[number].program)
    ids = np.zeros(len(heap.modules) + 1, np.int64)
    ids[real] = np.arange(len(real)) + 1
    modules = [heap.modules[number] for number in real]
    extents = [module.ranges or ((0, 2**63),) for module in modules]
    starts = [ranges[0][0] for ranges in extents]
    yes = [1] * len(modules)  # so that pprof keeps our names, and looks for no binary
    return ids, wire.messages(
        schema.MAPPING,
        id=ids[real],
        memory_start=starts,
        memory_limit=[ranges[-1][1] for ranges in extents],
        file_offset=[(*m.file_offsets, start)[0] for m, start in zip(modules, starts, strict=True)],
        filename=text(module.label for module in modules),
        build_id=text(module.build_id.hex() for module in modules),
        has_functions=yes,
        has_filenames=yes,
        has_line_numbers=yes,
        has_inline_frames=yes,
    )


def _functions(attribution: Attribution, text: _Strings) -> tuple[Index, Ragged]:
    """The id of each frame's function. pprof keeps a line's file in its function."""
    symbols = [""]  # in the order of the attribution's frames
    for chain in attribution.heap.locations.chains:
        symbols += [frame.function for frame in chain] or [""]
    distinct, numbers = number_distinct(
        # pprof rewrites a name that equals its symbol, taking it for one not yet demangled.
        (frame.function, "" if symbol == frame.function else symbol, frame.file, _start_line(frame))
        for frame, symbol in zip(attribution.frames, symbols, strict=True)
    )
    names, system_names, files, lines = zip(*distinct, strict=True)
    return numbers + 1, wire.messages(
        schema.FUNCTION,
        id=np.arange(len(distinct)) + 1,
        name=text(names),
        system_name=text(system_names),
        filename=text(files),
        start_line=lines,
    )


def _start_line(frame: NamedFrame) -> int:
    """Without a line, an index keeps only an offset in `decl_line`."""
    return frame.decl_line if frame.line else 0


def _locations(
    attribution: Attribution, firsts: Index, mapping_ids: Index, function_ids: Index
) -> Ragged:
    frames = attribution.frames
    lines = wire.messages(
        schema.LINE,
        function_id=function_ids,
        line=[frame.line for frame in frames],
        column=[frame.column for frame in frames],
    )
    outermost = np.flatnonzero(~attribution.flags("inline"))
    lasts = outermost[np.searchsorted(outermost, firsts)]
    chains = Ragged.gather(np.arange(len(frames)), firsts, lasts - firsts + 1)
    leaves = [frames[first] for first in firsts.tolist()]
    places = wire.messages(
        schema.LOCATION,
        id=firsts + 1,
        mapping_id=mapping_ids[[frame.module_number for frame in leaves]],
        address=[frame.address for frame in leaves],
    )
    return Ragged.side_by_side(
        [places, chains.expand(wire.delimited(schema.LOCATION["line"], lines))]
    )
