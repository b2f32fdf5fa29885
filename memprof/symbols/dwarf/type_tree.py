"""Debugging entries as a tree to walk in any direction. Only the units that are used are read."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache

import numpy as np

from memprof.base.arrays import Index, Mask
from memprof.base.arrays.records import DamageError, Data, text_at
from memprof.schemas import dwarf as dw
from memprof.schemas import dwarf_types as dt
from memprof.symbols.dwarf import forms
from memprof.symbols.dwarf.encoding import read_uleb
from memprof.symbols.dwarf.entries import Entries
from memprof.symbols.dwarf.scope_ranges import ScopeRanges, scope_ranges
from memprof.symbols.dwarf.scopes import MAX_NESTING, functions_with_code
from memprof.symbols.dwarf.symbolizer import UnitReader
from memprof.symbols.dwarf.type_units import TypeUnits
from memprof.symbols.dwarf.units import Entry, Unit

STRUCT_TAGS = (dt.TAG_structure_type, dt.TAG_class_type, dt.TAG_union_type)
_NAMED_TAGS = (*STRUCT_TAGS, dt.TAG_typedef, dt.TAG_enumeration_type, dt.TAG_base_type)
_BLOCK_LENGTH_BYTES = {dw.FORM_block1: 1, dw.FORM_block2: 2, dw.FORM_block4: 4}
_BATCH_BYTES = 2 << 20
_KEPT_BATCHES = 64
_MAX_ORIGINS = 8


class Node(Entry):
    """An entry that knows its place. There is one object for each, so it can be a key."""

    __slots__ = ("offset", "tag", "tree")

    def __init__(self, tree: "Tree", unit: Unit, offset: int) -> None:
        entry = unit.entry_at(offset)
        self.unit, self.slots, self.values = unit, entry.slots, entry.values
        self.tree, self.offset = tree, offset
        code = read_uleb(unit.data, offset)[0]
        self.tag: int = unit.abbreviations[code].tag if code else 0

    @property
    def name(self) -> str:
        return self.holder_of(dw.AT_name).string(dw.AT_name) or ""

    @property
    def type(self) -> "Node | None":
        """None is void."""
        return self.holder_of(dt.AT_type).target(dt.AT_type)

    def target(self, attribute: int) -> "Node | None":
        if (slot := self.slots.get(attribute)) is None:
            return None
        if slot[1] in forms.UNIT_REFERENCES:
            return self.tree.node(self.unit, self.values[slot[0]])
        if slot[1] == dw.FORM_ref_sig8:
            place = self.tree.type_units.find(self.values[slot[0]], self.unit)
            if place is None:
                raise DamageError("it refers to a type unit that is missing")
        else:
            place = self.reference(attribute)
        return place and self.tree.node(*place)

    def origins(self) -> Iterator["Node"]:
        """Itself, and then what it is an instance or the definition of."""
        node: Node | None = self
        for _ in range(_MAX_ORIGINS):
            if node is None:
                return
            yield node
            node = node.target(dw.AT_abstract_origin) or node.target(dw.AT_specification)
        raise DamageError("an entry is its own origin")

    def holder_of(self, attribute: int) -> "Node":
        if attribute in self.slots:
            return self
        return next((node for node in self.origins() if attribute in node.slots), self)

    def constant(self, attribute: int) -> int | None:
        """None also for a value that is computed at run time."""
        slot = self.slots.get(attribute)
        return self.values[slot[0]] if slot and slot[1] in forms.CONSTANTS else None

    def block(self, attribute: int) -> bytes | None:
        """An expression, which the readers of entries only pass over."""
        form = self.slots.get(attribute, (0, 0))[1]
        if form not in (dw.FORM_exprloc, dw.FORM_block, *_BLOCK_LENGTH_BYTES):
            return None
        data = self.unit.data
        code, at = read_uleb(data, self.offset)
        specs = self.unit.abbreviations[code].specs
        before = specs[: [spec.attribute for spec in specs].index(attribute)]
        if before:
            at = forms.resolve_indirect(before, self.unit.encoding, data, at).read(data, at)[1]
        if width := _BLOCK_LENGTH_BYTES.get(form):
            length, at = int.from_bytes(data[at : at + width], "little"), at + width
        else:
            length, at = read_uleb(data, at)
        return bytes(data[at : at + length])

    def children(self, *tags: int) -> list["Node"]:
        batch, row = self.tree.row_of(self)
        rows = batch.below(row, tags)
        return self._nodes(batch, rows[batch.parents[rows] == row])

    def descendants(self, *tags: int) -> list["Node"]:
        batch, row = self.tree.row_of(self)
        return self._nodes(batch, batch.below(row, tags))

    def descendants_with(self, attribute: int) -> list["Node"]:
        batch, row = self.tree.row_of(self)
        return self._nodes(batch, batch.below_with(row, attribute))

    def ancestors(self) -> Iterator["Node"]:
        """From its parent outwards, without the unit's root."""
        batch, row = self.tree.row_of(self)
        for _ in range(MAX_NESTING):
            row = batch.parents[row]
            if row < 0 or batch.parents[row] < 0:
                return
            yield self.tree.node(self.unit, int(batch.offsets[row]))
        raise DamageError(f"an entry nests deeper than the limit of {MAX_NESTING:,}")

    def _nodes(self, batch: "_Batch", rows: Index) -> list["Node"]:
        return [self.tree.node(self.unit, offset) for offset in batch.offsets[rows].tolist()]


class _Batch:
    """The entries of some neighbouring units, a row each."""

    def __init__(self, units: Sequence[Unit]) -> None:
        self.entries = entries = Entries(units)
        self.first_rows = entries.first_rows.tolist()
        rows = np.arange(len(entries.shapes))
        self.offsets = entries.offsets_of(rows)
        self.parents = entries.parents(rows).astype(np.int32)
        self._ends = entries.ends(rows).astype(np.int32)
        self._flags: dict[tuple[int, ...] | int, Mask] = {}  # of the abbreviations

    def below(self, row: int, tags: tuple[int, ...]) -> Index:
        if tags not in self._flags:
            shapes = self.entries.abbreviations
            self._flags[tags] = np.array([bool(each and each.tag in tags) for each in shapes])
        return self._flagged_below(row, self._flags[tags])

    def below_with(self, row: int, attribute: int) -> Index:
        if attribute not in self._flags:
            specs = (each.specs if each else () for each in self.entries.abbreviations)
            self._flags[attribute] = np.array([any(s[0] == attribute for s in e) for e in specs])
        return self._flagged_below(row, self._flags[attribute])

    def _flagged_below(self, row: int, flags: Mask) -> Index:
        return flags[self.entries.shapes[row + 1 : self._ends[row]]].nonzero()[0] + (row + 1)

    @cached_property
    def functions(self) -> ScopeRanges:
        return scope_ranges(self.entries, functions_with_code(self.entries))

    @cached_property
    def named_types(self) -> dict[str, list[int]]:
        """Rows by unqualified name. Units repeat each other's names, so each is decoded once."""
        entries = self.entries
        rows = entries.with_tags(*_NAMED_TAGS)
        kinds, values, is_unknown = entries.numbers(rows, dw.AT_name)
        is_indexed = np.isin(kinds, list(forms.STRING_INDEXES)) & ~is_unknown
        is_in_table = is_indexed | (kinds == dw.FORM_strp) & ~is_unknown
        bounds = rows.searchsorted(entries.first_rows)
        for unit, start, end in zip(entries.units, bounds, bounds[1:], strict=False):
            if len(chosen := is_indexed[start:end].nonzero()[0] + start):
                values[chosen] = _string_offsets(unit)[values[chosen]]
        by_offset, by_name = defaultdict(list), defaultdict(list)
        for offset, row in zip(
            values[is_in_table].tolist(), rows[is_in_table].tolist(), strict=True
        ):
            by_offset[offset].append(row)
        strings: Data = entries.units[0].sections["str"]
        for offset, some in by_offset.items():
            by_name[text_at(strings, offset)] += some
        others = rows[~is_in_table & (is_unknown | (kinds != 0))]
        for row, entry in zip(others.tolist(), entries.entries(others), strict=True):
            by_name[entry.string(dw.AT_name) or ""].append(row)
        return dict(by_name)


def _string_offsets(unit: Unit) -> np.ndarray:
    data, size = unit.sections["str_offsets"][unit.string_base :], unit.extent.offset_size
    return np.frombuffer(data, f"<u{size}", len(data) // size)


class Tree:
    """All the DWARF of one binary."""

    def __init__(self, reader: UnitReader) -> None:
        self._reader = reader
        self.type_units = TypeUnits()
        self._nodes: dict[tuple[Unit, int], Node] = {}
        self._opened: dict[int, Unit] = {}
        self._groups: list[list[Unit]] = []
        self._places: dict[Unit, tuple[int, int]] = {}  # a group, and the place in it
        self._batch = lru_cache(_KEPT_BATCHES)(lambda group: _Batch(self._groups[group]))
        self._named_types: dict[int, dict[str, list[int]]] = {}

    def unit(self, index: int) -> Unit:
        """One of the binary's, or its split half."""
        if index not in self._opened:
            self._opened[index] = self._reader.open(index)[0]
        return self._opened[index]

    def node(self, unit: Unit, offset: int) -> Node:
        if (node := self._nodes.get((unit, offset))) is None:
            node = self._nodes[unit, offset] = Node(self, unit, offset)
        return node

    def read_together(self, units: Sequence[Unit]) -> None:
        """Say which units will be used: many are read faster at once than one by one."""
        size, strings = _BATCH_BYTES, None
        for unit in units:
            if unit in self._places:
                continue
            if size >= _BATCH_BYTES or unit.sections["str"] is not strings:
                self._groups.append([])
                size, strings = 0, unit.sections["str"]
            self._places[unit] = len(self._groups) - 1, len(self._groups[-1])
            self._groups[-1].append(unit)
            size += len(unit.data)

    def row_of(self, node: Node) -> tuple[_Batch, int]:
        batch, first, end = self._rows_of(node.unit)
        row = first + int(batch.offsets[first:end].searchsorted(node.offset))
        if row == end or batch.offsets[row] != node.offset:
            raise DamageError("a reference points into the middle of an entry")
        return batch, row

    def function_at(self, unit: Unit, address: int, code_start: int) -> Node | None:
        batch, first, end = self._rows_of(unit)
        ranges = batch.functions.only(slice(*batch.functions.rows.searchsorted((first, end))))
        is_hit = (code_start <= ranges.lows) & (ranges.lows <= address) & (address < ranges.highs)
        rows = ranges.rows[is_hit]
        return self.node(unit, int(batch.offsets[rows[-1]])) if len(rows) else None

    def types_in(self, unit: Unit, name: str) -> list[Node]:
        """A unit's types with this unqualified name."""
        batch, first, end = self._rows_of(unit)
        rows = self._names_of(self._places[unit][0]).get(name, ())
        return [self.node(unit, int(batch.offsets[row])) for row in rows if first <= row < end]

    def types_anywhere(self, name: str) -> Iterator[Node]:
        """Those of every unit, reading no more of them than are asked for."""
        for group in range(self._group_count):
            for row in self._names_of(group).get(name, ()):
                batch = self._batch(group)
                unit = self._groups[group][int(batch.entries.units_of(np.array(row)))]
                yield self.node(unit, int(batch.offsets[row]))

    @cached_property
    def _group_count(self) -> int:
        """Of the groups, once every unit that has types is in one."""
        units = [self.unit(index) for index in range(len(self._reader.info.extents))]
        units = [unit for unit in units if not unit.holds_types and has_types(unit)]
        self.read_together(units)
        for unit in units:  # a package's type units are known only once they are referred to
            if unit.linked is not unit:
                for stub in self.node(unit, unit.root_offset).descendants_with(dt.AT_signature):
                    stub.target(dt.AT_signature)
        for unit in {unit.sections.elf.path: unit for unit in units}.values():
            self.read_together([place[0] for place in self.type_units.beside(unit).values()])
        return len(self._groups)

    def _names_of(self, group: int) -> dict[str, list[int]]:
        if group not in self._named_types:
            self._named_types[group] = self._batch(group).named_types
        return self._named_types[group]

    def _rows_of(self, unit: Unit) -> tuple[_Batch, int, int]:
        if unit not in self._places:
            self.read_together([unit])
        group, place = self._places[unit]
        batch = self._batch(group)
        return batch, batch.first_rows[place], batch.first_rows[place + 1]


def has_types(unit: Unit) -> bool:
    """False for a unit that was compiled with -gmlt."""
    shapes = unit.abbreviations.whole().values()
    return any(each.tag in (*_NAMED_TAGS, dt.TAG_pointer_type) for each in shapes)
