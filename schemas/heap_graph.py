"""The file of blocks and pointers that the recorder writes for `run --holders`.

It never leaves the run's temporary folder. record/recorder/scan/graph.h declares it too.
"""

from enum import IntEnum

from construct import Bytes, Int16ul, Int32ul, Int64ul, Struct

MAGIC, VERSION = b"MPGRAPH\0", 1

HEADER = Struct(
    "magic" / Bytes(8),
    "version" / Int64ul,
    "freed" / Int64ul,
    "newest" / Int64ul,
    "main_thread_pointer" / Int64ul,
)
PART = Struct("kind" / Int64ul, "size" / Int64ul)
Part = IntEnum(
    "Part", "BLOCKS UNTOUCHED_SIZES POINTERS ROOT_POINTERS AREAS AREA_NAMES STACK", start=0
)

BLOCK = Struct(
    "address" / Int64ul,
    "size" / Int64ul,
    "vtable" / Int64ul,
    "context" / Int32ul,
    "birth" / Int32ul,
)
POINTER = Struct(
    "source" / Int32ul, "source_word" / Int32ul, "target" / Int32ul, "target_offset" / Int32ul
)
ROOT_POINTER = Struct("address" / Int64ul, "target" / Int32ul, "target_offset" / Int32ul)
AREA = Struct(
    "start" / Int64ul,
    "end" / Int64ul,
    "file_offset" / Int64ul,
    "name" / Int32ul,
    "kind" / Int16ul,
    "is_written" / Int16ul,
)
CODE_AREA = 6
# The stack's words follow, from `sp` on.
STACK = Struct(
    "start" / Int64ul,
    "end" / Int64ul,
    "thread_pointer" / Int64ul,
    "pc" / Int64ul,
    "sp" / Int64ul,
    "saved_registers" / Int64ul,
)
SAVED_REGISTERS = (3, 6, 12, 13, 14, 15)  # in DWARF's numbers: rbx, rbp and r12 to r15

# What `run` writes to the scanner that looks from outside. The process's mappings follow, as
# `resident.REGION`, and then its blocks.
REQUEST = Struct(
    "pid" / Int64ul,
    "has_sanitizer" / Int64ul,
    "main_thread_pointer" / Int64ul,
    "c_library_start" / Int64ul,
    "c_library_end" / Int64ul,
    "region_count" / Int64ul,
    "block_count" / Int64ul,
)
