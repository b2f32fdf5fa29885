"""XRay's logs and its instrumentation map. All padding may hold garbage."""

from enum import IntEnum

from construct import Int8ul, Int16ul, Int32sl, Int32ul, Int64sl, Int64ul, Padding, Struct

HEADER = Struct(
    "Version" / Int16ul,
    "Type" / Int16ul,
    "Flags" / Int32ul,
    "CycleFrequency" / Int64ul,
    Padding(16),
)

BASIC, FDR = 0, 1
MODE_NAMES = {BASIC: "basic", FDR: "FDR"}
VERSIONS = {BASIC: range(1, 4), FDR: range(5, 6)}


class EventKind(IntEnum):
    """What a function record says, in either mode."""

    ENTER = 0
    EXIT = 1
    TAIL_EXIT = 2
    ENTER_ARG = 3


# Basic mode: records of one size. An argument record has other fields after its RecordType.
BASIC_FUNCTION, BASIC_ARGUMENT = 0, 1
BASIC_RECORD = Struct(
    "RecordType" / Int16ul,
    "CPU" / Int8ul,
    "EventKind" / Int8ul,
    "FuncId" / Int32sl,
    "TSC" / Int64ul,
    "TId" / Int32ul,
    "PId" / Int32ul,
    Padding(8),
)

# FDR mode: buffers of one thread each. Bit 0 of a record is clear for a function record, whose
# Bits hold the EventKind in bits 1-3 and the function id above, and set for a metadata record.
FDR_FUNCTION = Struct("Bits" / Int32ul, "TSCDelta" / Int32ul)
FDR_KIND_SHIFT, FDR_KIND_MASK, FDR_ID_SHIFT = 1, 7, 4
FDR_METADATA_SIZE = 16


class Tag(IntEnum):
    """The first byte of a metadata record: its kind, then the set bit."""

    NEW_BUFFER = 0 << 1 | 1
    NEW_CPU = 2 << 1 | 1
    TSC_WRAP = 3 << 1 | 1
    WALL_TIME = 4 << 1 | 1
    CUSTOM_EVENT = 5 << 1 | 1
    CALL_ARGUMENT = 6 << 1 | 1
    BUFFER_EXTENTS = 7 << 1 | 1
    TYPED_EVENT = 8 << 1 | 1
    PID = 9 << 1 | 1


def _metadata(*fields: object) -> Struct:
    record = Struct("Tag" / Int8ul, *fields)
    return Struct(*record.subcons, Padding(FDR_METADATA_SIZE - record.sizeof()))


FDR_EXTENTS = _metadata("Size" / Int64ul)  # of the rest of the buffer
FDR_NEW_CPU = _metadata("CPU" / Int16ul, "TSC" / Int64ul)
FDR_TSC_WRAP = _metadata("TSC" / Int64ul)
FDR_EVENT = _metadata("Size" / Int32sl, "TSCDelta" / Int32sl)  # Size bytes follow, unpadded

# What follows the extents. A buffer that holds no call ends before its NEW_CPU.
FDR_PREAMBLE = Struct(
    "NEW_BUFFER" / _metadata("TId" / Int32ul),
    "WALL_TIME" / _metadata("Seconds" / Int64ul, "Micros" / Int32ul),
    "PID" / _metadata("PId" / Int32ul),
    "NEW_CPU" / FDR_NEW_CPU,
)

# A log in YAML.
YAML_LOG_KEYS = ("header", "records")
YAML_HEADER_KEYS = ("version", "type", "constant-tsc", "nonstop-tsc", "cycle-frequency")
YAML_RECORD_KEYS = (
    "type",
    "func-id",
    "function",
    "args",
    "cpu",
    "thread",
    "process",
    "kind",
    "tsc",
    "data",
)
YAML_KINDS = {
    "function-enter": EventKind.ENTER,
    "function-exit": EventKind.EXIT,
    "function-tail-exit": EventKind.TAIL_EXIT,
    "function-enter-arg": EventKind.ENTER_ARG,
}
YAML_EVENTS = ("custom-event", "typed-event")

# An entry of the section. From SLED_RELATIVE_SINCE on, an address is relative to its own field.
MAP_SECTION = "xray_instr_map"
SLED_RELATIVE_SINCE = 2
SLED = Struct(
    "Address" / Int64sl,
    "Function" / Int64sl,
    "EventKind" / Int8ul,
    "AlwaysInstrument" / Int8ul,
    "Version" / Int8ul,
    Padding(13),
)

# The id of a function in a -fxray-shared library has the library's number from this bit up.
OBJECT_ID_SHIFT = 24
