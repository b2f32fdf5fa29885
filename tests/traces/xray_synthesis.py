"""Odd XRay logs, spelled out with `struct` so that they share no mistake with the schemas."""

import struct

ENTER, EXIT, TAIL_EXIT, ENTER_ARG = range(4)
GARBAGE = b"\xab"  # has the bit that marks a metadata record


def header(mode, version, frequency=1):
    return struct.pack("<HHIQ", version, mode, 3, frequency) + GARBAGE * 16


def basic_record(kind, function, tsc, thread=1, cpu=0):
    return struct.pack("<HBBiQII", 0, cpu, kind, function, tsc, thread, 1) + GARBAGE * 8


def basic_log(records, frequency=1):
    return header(0, 3, frequency) + b"".join(basic_record(*record) for record in records)


def metadata(kind, layout, *values):
    return struct.pack("<B" + layout, kind << 1 | 1, *values).ljust(16, GARBAGE)


def function(kind, number, delta):
    return struct.pack("<II", number << 4 | kind << 1, delta)


def new_cpu(cpu, tsc):
    return metadata(2, "HQ", cpu, tsc)


def wrap(tsc):
    return metadata(3, "Q", tsc)


def argument(value):
    return metadata(6, "Q", value)


def event(payload, delta, kind=5):
    return metadata(kind, "ii", len(payload), delta) + payload


def buffer(*records, thread=1, clock=(0, 0)):
    body = b"".join(
        [metadata(0, "i", thread), metadata(4, "QI", *clock), metadata(9, "i", 1), *records]
    )
    return metadata(7, "Q", len(body)) + body


def fdr_log(*buffers, frequency=1):
    return header(1, 5, frequency) + b"".join(buffers)
