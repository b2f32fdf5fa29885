"""Debugging entries as a tree to walk in any direction. Only the units that are used are read."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, lru_cache

from memprof.base.arrays.records import DamageError
from memprof.schemas import dwarf as dw
from memprof.schemas import dwarf_types as dt
from memprof.symbols.dwarf import forms
from memprof.symbols.dwarf.abbreviations import Abbreviation
from memprof.symbols.dwarf.encoding import read_uleb
from memprof.symbols.dwarf.entries import BATCH_BYTES
from memprof.symbols.dwarf.symbolizer import UnitReader
from memprof.symbols.dwarf.types.outline import NAMED_TAGS, Batch, NamedTypes, Outline
from memprof.symbols.dwarf.types.units import TypeUnits
from memprof.symbols.dwarf.units import Entry, Unit

_BLOCK_LENGTH_BYTES = {dw.FORM_block1: 1, dw.FORM_block2: 2, dw.FORM_block4: 4}
_KEPT_BATCHES = 32
_MAX_ORIGINS = 8


class Node(Entry):
    """An entry that knows its parent and children. Each has one object, so it can be a key."""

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
        """Its type, or None for void."""
        return self.holder_of(dt.AT_type).target(dt.AT_type)

    def target(self, attribute: int) -> "Node | None":
        """Returns the entry that an attribute refers to, or None if the attribute is absent."""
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
        """Returns an attribute's number, or None if it is absent or is computed at run time."""
        slot = self.slots.get(attribute)
        return self.values[slot[0]] if slot and slot[1] in forms.CONSTANTS else None

    def block(self, attribute: int) -> bytes | None:
        """Returns the bytes of an attribute that is an expression, or None if it is not one."""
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
        outline = self.tree.outline(self.unit)
        return self._nodes(outline.children(self.offset, tags))

    def descendants_with(self, attribute: int) -> list["Node"]:
        return self._nodes(self.tree.outline(self.unit).descendants_with(self.offset, attribute))

    def ancestors(self) -> Iterator["Node"]:
        """Yields its parent and the entries around that, except the unit's root."""
        offsets = self.tree.outline(self.unit).ancestors(self.offset)
        return (self.tree.node(self.unit, offset) for offset in offsets)

    def _nodes(self, offsets: list[int]) -> list["Node"]:
        return [self.tree.node(self.unit, offset) for offset in offsets]


class Tree:
    """All the DWARF of one binary."""

    def __init__(self, reader: UnitReader) -> None:
        self._reader = reader
        self.type_units = TypeUnits()
        self._nodes: dict[tuple[Unit, int], Node] = {}
        self._opened: dict[int, Unit] = {}
        self._groups: list[list[Unit]] = []
        self._places: dict[Unit, tuple[int, int]] = {}  # a group, and the place in it
        self._batch = lru_cache(_KEPT_BATCHES)(lambda group: Batch(self._groups[group]))
        self._named_types: dict[int, NamedTypes] = {}

    def unit(self, index: int) -> Unit:
        """Returns one of the binary's units, or its split half."""
        if index not in self._opened:
            self._opened[index] = self._reader.open(index)[0]
        return self._opened[index]

    def node(self, unit: Unit, offset: int) -> Node:
        if (node := self._nodes.get((unit, offset))) is None:
            node = self._nodes[unit, offset] = Node(self, unit, offset)
        return node

    def read_together(self, units: Sequence[Unit]) -> None:
        """Announces which units will be used, since reading many at once is faster."""
        size, strings = BATCH_BYTES, None
        for unit in units:
            if unit in self._places:
                continue
            if size >= BATCH_BYTES or unit.sections["str"] is not strings:
                self._groups.append([])
                size, strings = 0, unit.sections["str"]
            self._places[unit] = len(self._groups) - 1, len(self._groups[-1])
            self._groups[-1].append(unit)
            size += len(unit.data)

    def outline(self, unit: Unit) -> Outline:
        self.read_together([unit])
        group, place = self._places[unit]
        return self._batch(group).outline(place)

    def function_at(self, unit: Unit, address: int, code_start: int) -> Node | None:
        offset = self.outline(unit).function_at(address, code_start)
        return None if offset is None else self.node(unit, offset)

    def types_in(self, unit: Unit, name: str) -> list[Node]:
        """A unit's types with this unqualified name."""
        self.read_together([unit])
        group, wanted = self._places[unit]
        found = self._names_of(group).find(name)
        return [self.node(unit, offset) for place, offset in found if place == wanted]

    def types_anywhere(self, name: str) -> Iterator[Node]:
        """Yields the types with this name in every unit, reading units only as needed."""
        for group in range(self._group_count):
            for place, offset in self._names_of(group).find(name):
                yield self.node(self._groups[group][place], offset)

    def nodes_where(self, test: Callable[[Abbreviation], bool]) -> Iterator[Node]:
        """Yields the entries of every unit whose abbreviation passes a test."""
        for group in range(self._group_count):
            entries = self._batch(group).entries
            rows = entries.where([bool(each and test(each)) for each in entries.abbreviations])
            places = entries.units_of(rows).tolist(), entries.offsets_of(rows).tolist()
            for place, offset in zip(*places, strict=True):
                yield self.node(self._groups[group][place], offset)

    @cached_property
    def _group_count(self) -> int:
        """The number of groups, after every unit that has types has been put in one."""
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

    def _names_of(self, group: int) -> NamedTypes:
        if group not in self._named_types:
            self._named_types[group] = NamedTypes(self._batch(group).entries)
        return self._named_types[group]


def has_types(unit: Unit) -> bool:
    """False for a unit that was compiled with -gmlt."""
    shapes = unit.abbreviations.whole().values()
    return any(each.tag in (*NAMED_TAGS, dt.TAG_pointer_type) for each in shapes)
