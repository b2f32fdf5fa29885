"""Cut a raw trace at its PSB packets, the points at which decoding can start."""

from typing import NamedTuple

import numpy as np

from memprof.base.files.source import read_source
from memprof.base.notices import warn
from memprof.schemas.pt import PSB, PTE_EOS, PTS_EVENT_PENDING
from memprof.traces.pt.libipt import Cpu, QueryDecoder, TraceBytes, error_text


class PsbBlock(NamedTuple):
    """The packets from one PSB to the next, with the address and the time at their start."""

    data: TraceBytes
    ip: int | None  # None while tracing is disabled
    tsc: int | None


class RawTrace(NamedTuple):
    size: int
    blocks: list[PsbBlock]
    is_wrapped: bool  # packets precede the first PSB


def read_trace(path: str, cpu: Cpu) -> RawTrace:
    """Read a trace file and split it into PSB blocks."""
    data = np.frombuffer(read_source(path).data, np.uint8)
    starts = _find_psbs(path, data, cpu) if len(data) else []
    if not starts:
        warn(f"{path}: no PSB packet to start from; the trace is empty, damaged or not Intel PT")
        return RawTrace(len(data), [], False)
    ends = [offset for offset, _, _ in starts[1:]] + [len(data)]
    blocks = [
        PsbBlock(data[offset:end], ip, tsc)
        for (offset, ip, tsc), end in zip(starts, ends, strict=True)
    ]
    return RawTrace(len(data), blocks, bool(data[: starts[0][0]].any()))


def _find_psbs(path: str, data: TraceBytes, cpu: Cpu) -> list[tuple[int, int | None, int | None]]:
    """Return the offset, address and first time of each PSB whose events can be decoded.

    Each search has a new decoder: from 2.1 on, one that has read ahead skips the PSBs it passed.
    """
    starts, position, status = [], 0, 0
    while position < len(data):
        with QueryDecoder(cpu, data[position:]) as decoder:
            status, offset, ip = decoder.next_psb()
            offset += position
            if status < 0:
                break
            tsc = None
            while tsc is None and status >= 0 and status & PTS_EVENT_PENDING:
                status, event = decoder.event()
                tsc = event.tsc
            if status >= 0:
                starts.append((offset, ip, tsc))
        position, status = offset + len(PSB), -PTE_EOS
    if starts and status != -PTE_EOS:
        warn(
            f"{path}: the PSB near byte {offset} is damaged ({error_text(status)}); as in LLDB, "
            "the trace from there on is left out"
        )
    return starts
