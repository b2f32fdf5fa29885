"""Decode every thread of a bundle."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import zip_longest

from memprof.base.notices import warn
from memprof.base.progress import progress
from memprof.base.units import plural
from memprof.traces.pt.bundle import Bundle, BundleProcess, Core, TscConversion
from memprof.traces.pt.decoding import Code
from memprof.traces.pt.deep_stack import on_deep_stack
from memprof.traces.pt.libipt import Cpu
from memprof.traces.pt.modules import AddressSpace
from memprof.traces.pt.psb import PsbBlock, RawTrace, read_trace
from memprof.traces.pt.switches import Execution, executions_of
from memprof.traces.pt.timeline import Timeline


@dataclass
class Thread:
    """A traced thread: its trace data, and the timeline that is decoded from it."""

    pid: int
    tid: int
    number: int  # within its process, from 1
    space: AddressSpace
    code: Code
    raw: RawTrace | None  # its own trace
    executions: list[Execution]  # or its parts of the CPUs' traces
    timeline: Timeline = field(default_factory=Timeline)
    seconds: float = 0

    @property
    def blocks(self) -> list[PsbBlock]:
        if self.raw:
            return self.raw.blocks
        return [block for execution in self.executions for block in execution.blocks]


@dataclass
class Schedule:
    """Which thread ran when, from the context switches of all CPUs."""

    executions: list[Execution]
    block_count: int
    seconds: float

    @property
    def unattributed_blocks(self) -> int:
        return self.block_count - sum(len(execution.blocks) for execution in self.executions)


@dataclass
class DecodedTrace:
    name: str
    threads: list[Thread]
    schedule: Schedule | None
    conversion: TscConversion | None


def decode(bundle: Bundle, keep_runs: bool) -> DecodedTrace:
    """Decode all threads. `keep_runs` also records which instructions ran, not only how many."""
    reader = _Reader(bundle, keep_runs)
    schedule = None
    if bundle.cores is not None and bundle.conversion:
        schedule = reader.schedule(bundle.cores, bundle.conversion)
    threads = [
        thread for process in bundle.processes for thread in reader.threads(process, schedule)
    ]
    if reader.wrapped:
        warn(
            f"{bundle.name}: left out what precedes the first PSB in "
            f"{plural(reader.wrapped, 'trace')}; this is normal if a ring buffer has wrapped"
        )
    size = sum(len(block.data) for thread in threads for block in thread.blocks)
    with progress("decoding", size, "B") as advance:
        on_deep_stack(map(advance, _decode_threads(threads)))
    if inexact := sum(thread.timeline.inexact_ends for thread in threads):
        warn(
            f"{bundle.name}: as in LLDB, the count is off by a few instructions at the end of "
            f"{plural(inexact, 'PSB block')}"
        )
    return DecodedTrace(bundle.name, threads, schedule, bundle.conversion)


class _Reader:
    """Opens all the files of a bundle, so that a bad one is reported before decoding starts."""

    def __init__(self, bundle: Bundle, keep_runs: bool) -> None:
        self.wrapped = 0
        self._name = bundle.name
        self._keep_runs = keep_runs
        self._cpu = Cpu(*bundle.cpu)
        if not self._cpu.is_known:
            warn(
                f"{bundle.name}: libipt does not know this CPU, so it applies no errata workarounds"
            )

    def schedule(self, cores: list[Core], conversion: TscConversion) -> Schedule:
        start = time.perf_counter()
        executions, block_count = [], 0
        for core in cores:
            blocks = self._trace(core.trace).blocks
            executions += executions_of(core, blocks, conversion)
            block_count += len(blocks)
        return Schedule(executions, block_count, time.perf_counter() - start)

    def threads(self, process: BundleProcess, schedule: Schedule | None) -> list[Thread]:
        space = AddressSpace(process.modules)
        code = Code(self._cpu, space.image, self._keep_runs)
        if schedule:
            return [
                Thread(process.pid, tid, number, space, code, None, executions)
                for number, (tid, executions) in enumerate(_by_thread(process, schedule).items(), 1)
            ]
        if untraced := sum(thread.trace is None for thread in process.threads):
            warn(f"{self._name}: left out {plural(untraced, 'thread')} with no iptTrace")
        return [
            Thread(process.pid, tid, number, space, code, self._trace(path), [])
            for number, (tid, path) in enumerate(process.threads, 1)
            if path
        ]

    def _trace(self, path: str) -> RawTrace:
        trace = read_trace(path, self._cpu)
        self.wrapped += trace.is_wrapped
        return trace


def _by_thread(process: BundleProcess, schedule: Schedule) -> dict[int, list[Execution]]:
    """The listed threads, then the process's others; each with its executions in time order."""
    found: dict[int, list[Execution]] = {thread.tid: [] for thread in process.threads}
    for execution in schedule.executions:
        if execution.pid == process.pid or execution.tid in found:
            found.setdefault(execution.tid, []).append(execution)
    for executions in found.values():
        executions.sort(key=lambda execution: execution.first_block_tsc)
    return found


def _decode_threads(threads: list[Thread]) -> Iterator[int]:
    """Decode the threads, and yield the size of each PSB block when it is done."""
    for thread in threads:
        start = time.perf_counter()
        if thread.raw:
            yield from _decode_blocks(thread, thread.raw.blocks, None)
        else:
            yield from _decode_executions(thread)
        thread.seconds = time.perf_counter() - start


def _decode_blocks(thread: Thread, blocks: list[PsbBlock], end_tsc: int | None) -> Iterator[int]:
    for block, following in zip_longest(blocks, blocks[1:]):
        thread.timeline.extend(
            thread.code.decode(block, following.ip if following else None, end_tsc)
        )
        yield len(block.data)


def _decode_executions(thread: Thread) -> Iterator[int]:
    """Decode a thread's parts of the per-CPU traces, and yield the size of each PSB block.

    A gap before the first block is not an error, as a ring buffer overwrites its oldest data.
    """
    timeline, has_begun = thread.timeline, False
    for execution in thread.executions:
        timeline.begin_execution(
            min(execution.first_known_tsc, execution.first_block_tsc), execution.cpu
        )
        if has_begun and not execution.blocks:
            timeline.error("no trace data for this execution")
        if has_begun and not execution.has_switch_in:
            timeline.error("no context switch into this execution")
        yield from _decode_blocks(thread, execution.blocks, execution.end)
        has_begun |= bool(execution.blocks)
        if has_begun and not execution.has_switch_out and execution is not thread.executions[-1]:
            timeline.error("no context switch out of this execution")
