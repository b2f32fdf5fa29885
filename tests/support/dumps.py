"""Raw dumps spelled out with `struct`, so that they share no mistake with the schemas."""

import struct

MAGIC = struct.pack("<Q", 0xFF6D70726F667281)
PROGRAM_ID, LIBRARY_ID = bytes(range(1, 19)) + b"\0\0", b"\xab" * 20
FIELDS = dict(
    zip(
        """alloc_count total_access_count min_access_count max_access_count total_size min_size
        max_size alloc_timestamp dealloc_timestamp total_lifetime min_lifetime max_lifetime
        alloc_cpu_id dealloc_cpu_id num_migrated_cpu num_lifetime_overlaps num_same_alloc_cpu
        num_same_dealloc_cpu data_type_id total_access_density min_access_density
        max_access_density total_lifetime_access_density min_lifetime_access_density
        max_lifetime_access_density access_histogram_size access_histogram""".split(),  # noqa: SIM905
        "IQQQQIIIIQIIIIIIIIQQIIQIIIQ",
        strict=True,
    )
)
FIELD_COUNT = {1: 19, 2: 25, 3: 25, 4: 27, 5: 27}


def context(*stack, cells=(), stack_id=None, **fields):
    """A frame is an address in the program, or ("lib", address), or ("abs", PC)."""
    return {"stack": stack, "cells": cells, "id": stack_id, "alloc_count": 1, **fields}


def dump(
    contexts, version=5, slide=0, program_id=PROGRAM_ID, library_first=False, program_size=0x10000
):
    """A process whose modules are moved by `slide` pages."""
    program, library = 0x5600_0000_0000 + slide * 0x1000, 0x7F00_0000_0000 - slide * 0x3000
    loader = 0x7FFF_0000_0000 + slide * 0x1000
    modules = [(library, 0x8000, LIBRARY_ID), (loader, 0x3000, b"\xcd" * 20)]
    modules = [(program, program_size, program_id), *(modules[::-1] if library_first else modules)]
    segments = [
        struct.pack("<4Q32s", bias + 0x1000, bias + end, bias, len(build_id), build_id)
        if version >= 3
        else struct.pack("<3Q32x", bias + 0x1000, bias + end, 0x1000)
        for bias, end, build_id in modules
    ]
    biases = {"lib": library, "abs": 0}
    mibs, stacks = [], {}
    for number, entry in enumerate(contexts, start=1):
        stack_id, names = entry["id"] or number, list(FIELDS)[: FIELD_COUNT[version]]
        values = {**entry, "access_histogram_size": len(entry["cells"])}
        layout = "<Q" + "".join(map(FIELDS.get, names))
        mibs.append(struct.pack(layout, stack_id, *(values.get(name, 0) for name in names)))
        if version >= 4:
            mibs[-1] += struct.pack(f"<{len(entry['cells'])}{'QH'[version - 4]}", *entry["cells"])
        pcs = [program + f if isinstance(f, int) else biases[f[0]] + f[1] for f in entry["stack"]]
        stacks[stack_id] = struct.pack(f"<{2 + len(pcs)}Q", stack_id, len(pcs), *pcs)
    return assemble(version, segments, mibs, list(stacks.values()))


def assemble(version, *sections):
    bodies = [struct.pack("<Q", len(entries)) + b"".join(entries) for entries in sections]
    first, second, third = (body + bytes(-len(body) % 8) for body in bodies)
    offsets = (48, 48 + len(first), 48 + len(first) + len(second))
    header = MAGIC + struct.pack("<5Q", version, offsets[2] + len(third), *offsets)
    return header + first + second + third


def offsets(data):
    """Where the segment, MIB and stack sections of the first dump start."""
    return struct.unpack_from("<3Q", data, 24)


def patched(data, at, value, layout="<Q"):
    data = bytearray(data)
    struct.pack_into(layout, data, at, value)
    return bytes(data)
