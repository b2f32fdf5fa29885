"""What an Intel PT bundle holds besides packets, and the structures of libipt 2 on 64-bit hosts."""

from construct import Bytes, Const, Int8ul, Int16ul, Int32ul, Int64ul, Padding, Struct

# perf_event's context-switch records, with PERF_SAMPLE_TID and PERF_SAMPLE_TIME.
PERF_HEADER = Struct("type" / Int32ul, "misc" / Int16ul, "size" / Int16ul)
PERF_SWITCH = Struct(
    *PERF_HEADER.subcons,
    "next_prev_pid" / Int32ul,
    "next_prev_tid" / Int32ul,
    "pid" / Int32ul,
    "tid" / Int32ul,
    "time" / Int64ul,
)
PERF_RECORD_SWITCH_CPU_WIDE = 15
PERF_RECORD_MISC_SWITCH_OUT = 1 << 13
PERF_RECORD_TYPES = range(1, 119)  # with room for kernels' own types, as LLDB allows

KERNEL_LOAD_ADDRESS = 0xFFFFFFFF81000000

PSB = b"\x02\x82" * 8  # the packet at which decoding can start

# The shortest trace that starts a decoder at an address.
START_AT = Struct(
    "psb" / Const(PSB),
    "mode_exec" / Const(b"\x99"),
    "mode" / Int8ul,
    "fup" / Const(b"\xdd"),
    "ip" / Int64ul,
    "psbend" / Const(b"\x02\x23"),
)
PTEM_16BIT, PTEM_32BIT, PTEM_64BIT = 1, 2, 3
MODE_EXEC_BITS = {PTEM_16BIT: 0b00, PTEM_32BIT: 0b10, PTEM_64BIT: 0b01}

PT_CPU = Struct("vendor" / Int32ul, "family" / Int16ul, "model" / Int8ul, "stepping" / Int8ul)
PCV_UNKNOWN, PCV_INTEL = 0, 1
PT_ERRATA_SIZE = 64

PT_CONFIG = Struct(
    "size" / Int64ul,
    "begin" / Int64ul,
    "end" / Int64ul,
    Padding(16),
    "cpu" / Bytes(PT_CPU.sizeof()),
    "errata" / Bytes(PT_ERRATA_SIZE),
    Padding(12),
    "flags" / Int32ul,
    Padding(152),
)
END_ON_CALL, END_ON_JUMP = 1, 4  # flags of the block decoder

PT_INSN = Struct("ip" / Int64ul, "isid" / Int32ul, "mode" / Int32ul, Padding(24))
PT_BLOCK = Struct(
    "ip" / Int64ul,
    "end_ip" / Int64ul,
    "isid" / Int32ul,
    "mode" / Int32ul,
    "iclass" / Int32ul,
    "ninsn" / Int16ul,
    Padding(18),
)
FAR_BRANCHES = (6, 7, 8)  # iclass: far call, far return, far jump

PT_EVENT = Struct(
    "type" / Int32ul,
    "flags" / Int32ul,
    "tsc" / Int64ul,
    Padding(24),
    "mode" / Int32ul,  # of a PTEV_EXEC_MODE
    Padding(20),
)
EVENT_IS_STATUS_UPDATE, EVENT_HAS_TSC = 2, 4
PTEV_DISABLED, PTEV_ASYNC_DISABLED, PTEV_OVERFLOW, PTEV_EXEC_MODE = 1, 2, 6, 7

# A status is a set of these bits, or a negative error code.
PTS_EVENT_PENDING, PTS_IP_SUPPRESSED, PTS_EOS = 1, 2, 4
PTE_EOS, PTE_NOMAP, PTE_OVERFLOW = 7, 13, 25
