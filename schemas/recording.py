"""The file that the recorder keeps for each process: version 2 of the side file.

Unlike version 1 it is a whole profile. It is a header and then extents, each with records of one
kind. memprof/record/recorder/file/records.h has the same layouts, and explains the fields. All is
little-endian, and times are milliseconds since the process started.
"""

from enum import IntEnum, IntFlag

from construct import Array, Bytes, Construct, Int16ul, Int32ul, Int64sl, Int64ul, Padding, Struct

from memprof.schemas.side_file import MAGIC_BYTES, START

VERSION = 2
START_BYTES = START.build({"Version": VERSION})
PLACEHOLDER = b"memprof: the profile is in the .probe file beside this one\n"

MOST_FRAMES = 255
RSS_SAMPLES = 256
CONTEXT_BITS = 24
ENDING_KINDS = ("running", "exit", "signal", "crash", "exec")


class Flag(IntFlag):
    IS_FORKED = 1
    IS_INSTRUMENTED = 2
    HAS_OWN_ALLOCATOR = 4
    MISSED_BLOCKS = 8
    HAS_SANITIZER = 16
    RAN_OUT_OF_ROOM = 32
    WAS_STUCK = 64
    HAS_LIVE_LIFETIMES = 128
    FORKED_IN_SANDBOX = 1 << 24
    COUNTS_ACCESSES = 1 << 16
    COUNTS_CELLS = 1 << 17
    HAS_CAPPED_COUNTS = 1 << 18
    HAS_LIVE_ACCESSES = 1 << 19
    HAS_LEAKS = 1 << 12


class Kind(IntEnum):
    MODULES = 1
    NODES = 2
    CONTEXTS = 3
    TALLIES = 4
    HISTORY = 5
    LIVE_LIFETIMES = 6
    OWN_MEMORY = 7
    ACCESSES = 8
    LIVE_ACCESSES = 9
    HISTOGRAM_RUNS = 10
    HISTOGRAM_COUNTS = 11
    BYTE_USE_RUNS = 12
    BYTE_USES = 13
    COUNTERS = 14
    LOOKS = 16
    LOOK_DETAILS = 17
    LOOK_SOURCES = 18
    LEAKS = 24
    SCAN_FACTS = 25


def words(names: str, kind: Construct = Int64ul) -> list[Construct]:
    """Return a field of this kind for each of the names, which spaces separate."""
    return [name / kind for name in names.split()]


HEADER = Struct(
    "magic" / Bytes(len(MAGIC_BYTES)),
    *words("version token parent_token pid parent_pid flags ending_kind ending_number size"),
    *words("start_time last_time sample_size first_context block_map rss_interval"),
    *words("claimed peak_size peak_time"),
    "name" / Bytes(40),
    "rss" / Array(RSS_SAMPLES, Int64ul),
)
EXTENT = Struct(
    *words("kind owner", Int32ul), *words("capacity size"), "revision" / Int64sl, Padding(32)
)
SEGMENT = Struct(
    *words("start end bias build_id_size"), "build_id" / Bytes(32), "path_size" / Int64ul
)
NODE = Struct("pc" / Int64ul, "parent" / Int32ul)
CONTEXT = Struct("node" / Int32ul)
LIFETIMES = Struct(
    *words("count total"),
    *words("shortest longest last_birth last_death last_alloc_cpu last_dealloc_cpu", Int32ul),
    *words("migrations overlaps same_alloc_cpu same_dealloc_cpu"),
)
TALLY = Struct(
    *words("context history_position", Int32ul),
    *words("alloc_count total_size min_size max_size"),
    *words("live_count live_size peak_count peak_size", Int64sl),
    *words("peak_seen first_time change_time"),
    *words("live_births history_size", Int64sl),
    "freed" / LIFETIMES,
    "accesses" / Int64ul,
)
CHANGE = Struct("time_and_context" / Int64ul, "live_size" / Int64sl)  # the context is the low bits
LIVE_LIFETIMES = Struct("context" / Int64ul, "lifetimes" / LIFETIMES)
RANGE = Struct(*words("start end"))
COUNTERS = Struct(*words("header shadow chunks"))
FIGURE = Struct(*words("total least most"))
ACCESS_SUMS = Struct(
    *words("context count"),
    *words("accesses density lifetime_density", FIGURE),
    "spare_size" / Int64ul,
)
RUN = Struct(*words("context first length"))
HISTOGRAM_COUNT = Struct("value" / Int64ul)
BYTE_USE = Struct("value" / Int16ul)
LEAK = Struct(*words("context leaked_size leaked_count lost_size dragged_size"))
SCAN_FACTS = Struct("c_library" / RANGE, "recorder" / RANGE, *words("main_thread_pointer"))

# The C name of each layout.
STRUCTS = {
    "header": HEADER,
    "extent": EXTENT,
    "segment": SEGMENT,
    "node": NODE,
    "lifetimes": LIFETIMES,
    "tally": TALLY,
    "change": CHANGE,
    "live_lifetimes": LIVE_LIFETIMES,
    "range": RANGE,
    "leak": LEAK,
    "scan_facts": SCAN_FACTS,
    "counters": COUNTERS,
    "figure": FIGURE,
    "access_sums": ACCESS_SUMS,
    "run": RUN,
}
