"""Per-CPU traces: which thread ran when, from perf_event's context-switch records."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from memprof.base.arrays.records import Data, unpacker
from memprof.base.files.source import read_source
from memprof.errors import MemprofError
from memprof.schemas import pt as schema
from memprof.traces.pt.bundle import Core, TscConversion
from memprof.traces.pt.psb import PsbBlock

_HEADER_SIZE, _SWITCH_SIZE = schema.PERF_HEADER.sizeof(), schema.PERF_SWITCH.sizeof()
_END_OF_TIME = (1 << 64) - 1
_header_at = unpacker(schema.PERF_HEADER, "type", "size")
_switch_at = unpacker(schema.PERF_SWITCH, "misc", "pid", "tid", "time")


class _Switch(NamedTuple):
    is_out: bool
    pid: int
    tid: int
    tsc: int


@dataclass
class Execution:
    """A period in which a thread ran on one CPU. If a switch is lost, the next record bounds it."""

    cpu: int
    pid: int
    tid: int
    start: int
    end: int
    has_switch_in: bool = True
    has_switch_out: bool = True
    blocks: list[PsbBlock] = field(default_factory=list)

    @property
    def first_known_tsc(self) -> int:
        return self.start if self.has_switch_in else self.end

    @property
    def first_block_tsc(self) -> int:
        return (self.blocks[0].tsc or 0) if self.blocks else self.first_known_tsc


def executions_of(core: Core, blocks: list[PsbBlock], conversion: TscConversion) -> list[Execution]:
    """One CPU's executions in time order, each with the blocks that start strictly inside it."""
    times = [block.tsc for block in blocks if block.tsc is not None]
    if len(times) < len(blocks):
        raise MemprofError(
            "a PSB has no time stamp, so it cannot be assigned to a thread",
            path=core.trace,
            remedy="trace again with `process trace start --per-cpu-tracing --tsc`",
        )
    data = memoryview(read_source(core.switches).data)
    executions = list(_pair(core.id, list(_switches(core.switches, data, conversion))))
    index = 0
    for execution in executions:
        while index < len(blocks) and times[index] < execution.end:
            if times[index] > execution.start:
                execution.blocks.append(blocks[index])
            index += 1
    return executions


def _switches(path: str, data: Data, conversion: TscConversion) -> Iterator[_Switch]:
    def fault(problem: str, remedy: str = "save the trace again") -> MemprofError:
        return MemprofError(
            f"the context-switch record at byte {offset} {problem}",
            path=path,
            offset=offset,
            remedy=remedy,
        )

    offset = latest = 0
    while offset < len(data):
        if offset + _HEADER_SIZE > len(data):
            raise fault("is cut short")
        kind, size = _header_at(data, offset)
        is_switch = kind == schema.PERF_RECORD_SWITCH_CPU_WIDE
        if kind not in schema.PERF_RECORD_TYPES or size < (
            _SWITCH_SIZE if is_switch else _HEADER_SIZE
        ):
            raise fault(f"is not one of perf_event's (type {kind}, {size} bytes)")
        if offset + size > len(data):
            raise fault("is cut short")
        if is_switch:
            misc, pid, tid, nanoseconds = _switch_at(data, offset)
            if (tsc := conversion.tsc(nanoseconds)) < latest:
                raise fault("is earlier than the one before", "check tscPerfZeroConversion")
            latest = tsc
            yield _Switch(bool(misc & schema.PERF_RECORD_MISC_SWITCH_OUT), pid, tid, tsc)
        offset += size


def _pair(cpu: int, switches: list[_Switch]) -> Iterator[Execution]:
    for before, after in pairwise([None, *switches, None]):
        came = before if before and not before.is_out else None
        went = after if after and after.is_out else None
        if came and went and (came.pid, came.tid) == (went.pid, went.tid):
            yield Execution(cpu, came.pid, came.tid, came.tsc, went.tsc)
            continue
        if came:
            end = after.tsc - 1 if after else _END_OF_TIME
            yield Execution(cpu, came.pid, came.tid, came.tsc, end, has_switch_out=False)
        if went:
            start = before.tsc + 1 if before else 0
            yield Execution(cpu, went.pid, went.tid, start, went.tsc, has_switch_in=False)
