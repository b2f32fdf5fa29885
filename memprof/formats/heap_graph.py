"""Read the file of blocks and pointers that the recorder writes for `run --holders`."""

from collections import defaultdict

import numpy as np

from memprof.base.arrays.records import (
    DamageError,
    Data,
    read_record,
    read_table,
    size_of,
    text_at,
)
from memprof.errors import MemprofError
from memprof.model.heap_graph import CodeArea, HeapGraph, ThreadStack
from memprof.schemas import heap_graph as schema
from memprof.schemas.heap_graph import Part


def read_heap_graph(data: Data, name: str) -> HeapGraph:
    """Returns a graph whose arrays are views of `data`."""
    try:
        return _graph(memoryview(data))
    except DamageError as error:
        raise MemprofError(
            f"damaged graph of the heap ({error})", path=name, remedy="record it again"
        ) from error


def _graph(data: memoryview) -> HeapGraph:
    header = read_record(schema.HEADER, data)
    if (header["magic"], header["version"]) != (schema.MAGIC, schema.VERSION):
        raise DamageError("it is not of this version of memprof")
    parts: dict[int, list[memoryview]] = defaultdict(list)
    at = size_of(schema.HEADER)
    while at < len(data):
        kind, size = read_record(schema.PART, data, at).values()
        at += size_of(schema.PART) + size
        parts[kind].append(data[at - size : at])
    needed = set(Part) - {Part.UNTOUCHED_SIZES, Part.STACK}
    if at > len(data) or not needed <= parts.keys():
        raise DamageError("it is cut off")

    blocks = read_table(schema.BLOCK, parts[Part.BLOCKS][0])
    pointers = read_table(schema.POINTER, parts[Part.POINTERS][0])
    roots = read_table(schema.ROOT_POINTER, parts[Part.ROOT_POINTERS][0])
    untouched = next((_words(part) for part in parts[Part.UNTOUCHED_SIZES]), None)
    ends = (pointers["source"], pointers["target"], roots["target"])
    if any(len(each) and each.max() >= len(blocks) for each in ends):
        raise DamageError("a pointer names a block that is not there")
    if untouched is not None and len(untouched) != len(blocks):
        raise DamageError("its access counts do not fit its blocks")
    areas = read_table(schema.AREA, parts[Part.AREAS][0])
    code = [
        CodeArea(start, end, offset, text_at(parts[Part.AREA_NAMES][0], name))
        for start, end, offset, name, *_ in areas[areas["kind"] == schema.CODE_AREA].tolist()
    ]
    stacks = [_stack(part, header["main_thread_pointer"]) for part in parts[Part.STACK]]
    return HeapGraph(
        blocks, untouched, pointers, roots, code, stacks, header["freed"], header["newest"]
    )


def _stack(part: memoryview, main_thread_pointer: int) -> ThreadStack:
    stack = ThreadStack(
        **read_record(schema.STACK, part), words=_words(part[size_of(schema.STACK) :])
    )
    return stack._replace(thread_pointer=stack.thread_pointer or main_thread_pointer)


def _words(part: memoryview) -> np.ndarray:
    return np.frombuffer(part, np.uint64, len(part) // 8)
