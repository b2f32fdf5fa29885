"""The side file that the probe writes beside a raw file, under the raw file's name and `.probe`.

All is little-endian. It is a head, four tables that each start with a count of rows, and the
Adler-32 of all that. Times are milliseconds since the process started or was forked.
"""

from construct import (
    Aligned,
    Bytes,
    Const,
    GreedyBytes,
    Int32ul,
    Int64sl,
    Int64ul,
    Prefixed,
    PrefixedArray,
    Struct,
)

SUFFIX = ".probe"
MAGIC_BYTES = b"\x81mpprobe"
VERSION = 1
COUNT = CHECKSUM = Int64ul
CHECKED_RAW_BYTES = 1 << 16
MOST_SAMPLES = 257

# The head's flags.
IS_FORKED = 1  # the raw file also holds the history of the process's parent
LACKS_ACCESSES = 2  # the program is not instrumented
REUSED_ADDRESSES = 4  # something was mapped where an unloaded library had been
MISSED_BLOCKS = 8  # a signal handler allocated or freed in the middle of the probe's counting

ENDING_KINDS = ("running", "exit", "signal", "crash")

START = Struct("Magic" / Const(MAGIC_BYTES), "Version" / Int64ul)
HEAD = Struct(
    *START.subcons,
    "Token" / Int64ul,  # random, and the same in all files of one process
    "Pid" / Int64ul,
    "Flags" / Int64ul,
    "EndingKind" / Int64ul,
    "EndingNumber" / Int64ul,  # the exit status, or the signal
    "RawSize" / Int64ul,
    "RawChecksum" / Int64ul,  # the Adler-32 of its first CHECKED_RAW_BYTES
    "PeakTime" / Int64ul,
    "PeakSize" / Int64ul,
    "SampleAfterPeak" / Int64ul,
    "Name" / Bytes(16),
)

# The blocks that this process made, by rising stack id. The fields are named as their columns.
COUNTED_COLUMNS = ("alloc_count", "total_size")
HEAP_COLUMNS = ("peak_count", "peak_size", "live_count", "live_size")
FORKED_COLUMNS = (  # zero unless IS_FORKED
    "total_access_count",
    "total_lifetime",
    "total_access_density",
    "total_lifetime_access_density",
)
CONTEXT = Struct(
    "StackId" / Int64ul,
    *(column / Int64ul for column in (*COUNTED_COLUMNS, *HEAP_COLUMNS, *FORKED_COLUMNS)),
)

# The first sample is the start, and the last is the end.
SAMPLE = Struct("Time" / Int64ul, "LiveSize" / Int64ul, "Rss" / Int64ul)

# By how much a context's live bytes differ from the sample before.
CHANGE = Struct("StackId" / Int32ul, "Sample" / Int32ul, "Delta" / Int64sl)

# An executable segment of a module. The program's come first.
SEGMENT_HEAD = Struct(
    "Start" / Int64ul,
    "End" / Int64ul,
    "Bias" / Int64ul,
    "FileOffset" / Int64ul,
    "ModuleStart" / Int64ul,
    "ModuleEnd" / Int64ul,
    "IsUnloaded" / Int64ul,
    "BuildIdSize" / Int64ul,
    "BuildId" / Bytes(32),
)
PATH = Aligned(8, Prefixed(Int64ul, GreedyBytes))
SEGMENT = Struct(*SEGMENT_HEAD.subcons, "Path" / PATH)

SIDE_FILE = Struct(
    "Head" / HEAD,
    "Contexts" / PrefixedArray(COUNT, CONTEXT),
    "Samples" / PrefixedArray(COUNT, SAMPLE),
    "Changes" / PrefixedArray(COUNT, CHANGE),
    "Segments" / PrefixedArray(COUNT, SEGMENT),
    "Checksum" / CHECKSUM,
)
