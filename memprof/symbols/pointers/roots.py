"""Name the words outside the heap that point to blocks: the static and local variables."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from memprof.base.arrays import Index
from memprof.model.heap_graph import HeapGraph, ThreadStack
from memprof.symbols.pointers.binary import Variable
from memprof.symbols.pointers.process import LoadedBinary, ProcessBinaries
from memprof.symbols.pointers.slots import Slot, Slots, hold_by_name
from memprof.symbols.pointers.stack_frames import StackWalker

_LIBRARIES_THREAD_LOCALS = 2048  # bytes below the program's own, which are mostly the C library's
_CONTROL_BLOCK = 2304  # bytes of glibc's struct pthread


class Origin(IntEnum):
    HEAP = 0
    STATIC = 1  # also a thread-local variable, or a mapping
    STACK = 2


class NamedRoots(NamedTuple):
    """For each root pointer of a graph. A slot's first step is its variable."""

    slots: Index  # numbers in the table of slots
    origins: Index
    depths: Index  # of a stack's frames, from the outermost


def name_roots(graph: HeapGraph, binaries: ProcessBinaries, slots: Slots) -> NamedRoots:
    order = np.argsort(graph.root_pointers["address"], kind="stable")
    namer = _Namer(graph.root_pointers["address"][order].astype(np.int64), slots)
    for loaded in binaries.loaded:
        namer.name_range(loaded.start, loaded.end, f"(data of {loaded.binary.name})")
        namer.name_statics(loaded, loaded.start, loaded.end, loaded.bias, is_thread_local=False)
    program = next((each for each in binaries.loaded if each.binary.file.is_program), None)
    size = program.binary.thread_local_size if program else 0
    walker = StackWalker(binaries)
    for stack in graph.stacks:
        namer.name_stack(stack, walker)
        start = stack.thread_pointer - size
        is_on_stack = stack.start < start < stack.end  # else it is the main thread's
        lowest = max(namer.frames_end * is_on_stack, start - _LIBRARIES_THREAD_LOCALS)
        namer.name_range(lowest, stack.thread_pointer + _CONTROL_BLOCK, "(thread-local storage)")
        if program:
            namer.name_statics(program, start, stack.thread_pointer, start, is_thread_local=True)
    positions = np.argsort(order)
    return NamedRoots(*(column[positions] for column in namer.named))


class _Namer:
    """A later name replaces an earlier one."""

    def __init__(self, addresses: Index, slots: Slots) -> None:
        self._addresses, self._slots = addresses, slots
        count, mapped = len(addresses), slots.number(Slot(steps=("(mapped memory)",)))
        self.named = NamedRoots(
            np.full(count, mapped, np.int32),
            np.full(count, Origin.STATIC, np.int8),
            np.zeros(count, np.int32),
        )
        self.frames_end = 0  # of the last stack

    def name_range(self, start: int, end: int, name: str, origin: Origin = Origin.STATIC) -> None:
        rows = self._rows(start, end)
        self.named.slots[rows] = self._slots.number(Slot(steps=(name,)))
        self.named.origins[rows] = origin

    def name_statics(
        self, loaded: LoadedBinary, start: int, end: int, bias: int, is_thread_local: bool
    ) -> None:
        rows = self._rows(start, end)
        row = rows.start
        while row < rows.stop:
            variable = loaded.binary.variable_at(int(self._addresses[row]) - bias, is_thread_local)
            if variable:
                row = max(row, self._name(variable._replace(start=variable.start + bias)).stop - 1)
            row += 1

    def name_stack(self, stack: ThreadStack, walker: StackWalker) -> None:
        self.name_range(stack.start, stack.end, "(stack)", Origin.STACK)
        frames = list(walker.frames(stack))
        self.frames_end = frames[-1].end if frames else stack.end
        for frame in frames:
            rows = self._rows(frame.sp, frame.end)
            if rows.start < rows.stop and (
                name := frame.loaded.binary.function_name(frame.address)
            ):
                self.name_range(frame.sp, frame.end, f"(stack of {name})", Origin.STACK)
        for depth, frame in zip(range(len(frames), 0, -1), frames, strict=True):
            self.named.depths[self._rows(frame.sp, frame.end)] = depth
            for variable in walker.variables(frame):
                self.named.depths[self._name(variable)] = depth

    def _name(self, variable: Variable) -> slice:
        rows = self._rows(variable.start, variable.start + variable.size)
        if rows.start == rows.stop:
            return rows
        slots, positions = [Slot()], np.zeros(1, np.intp)
        if variable.shape:
            slots, positions = self._slots.at(
                variable.shape, self._addresses[rows] - variable.start
            )
            if variable.shape.kind == "pointer":
                slots = [
                    each._replace(hold=max(each.hold, hold_by_name(variable.name)))
                    for each in slots
                ]
        named = (
            each._replace(steps=(variable.name, *each.steps), types=(variable.type, *each.types))
            for each in slots
        )
        self.named.slots[rows] = np.array(list(map(self._slots.number, named)))[positions]
        return rows

    def _rows(self, start: int, end: int) -> slice:
        first, last = self._addresses.searchsorted([start, max(start, end)]).tolist()
        return slice(first, last)
