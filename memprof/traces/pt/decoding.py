"""Decode one PSB block to the same items as LLDB does.

LLDB steps through instructions. libipt's block decoder is many times quicker from Python, but
reports errors at different points. So after an error, the PSB block is decoded again by steps.
"""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import NoReturn

import numpy as np
from numpy.typing import NDArray

from memprof.schemas import pt as schema
from memprof.schemas.pt import PTS_EOS, PTS_EVENT_PENDING, PTS_IP_SUPPRESSED
from memprof.traces.pt import timeline
from memprof.traces.pt.deep_stack import on_deep_stack
from memprof.traces.pt.libipt import (
    BlockBatch,
    BlockDecoder,
    Cpu,
    Decoder,
    Event,
    Image,
    InstructionDecoder,
    error_text,
)
from memprof.traces.pt.psb import PsbBlock
from memprof.traces.pt.timeline import Run, Stretch

# LLDB's limits on the instructions that one packet may stand for.
_SUSPECT_A_LOOP = 10_000
_GIVE_UP = 500_000

_DISABLED = {
    schema.PTEV_DISABLED: timeline.DISABLED_BY_HARDWARE,
    schema.PTEV_ASYNC_DISABLED: timeline.DISABLED_BY_SOFTWARE,
}

Steps = Iterator[tuple[int, int, int]]  # status, address, mode


class _BlockEnds(Exception):
    """An error has been marked, and the rest of the PSB block is skipped."""


class _NeedsSteps(Exception):
    """This PSB block must be decoded one instruction at a time to get LLDB's result."""


class Code:
    """Decodes the traces of one process. Runs are kept only if `keep_runs`."""

    def __init__(self, cpu: Cpu, image: Image, keep_runs: bool) -> None:
        self.cpu = cpu
        self.image = image
        self.keep_runs = keep_runs
        self.batch = BlockBatch()

    def decode(self, block: PsbBlock, next_ip: int | None, end_tsc: int | None) -> Stretch:
        """Decode one PSB block. Must be called through `on_deep_stack`.

        `next_ip` is where the next block starts, and `end_tsc` is when the thread left the CPU.
        """
        with suppress(_NeedsSteps), BlockDecoder(self.cpu, block.data, self.image) as blocks:
            return _ByBlocks(self, blocks, end_tsc).run(block, next_ip)
        with InstructionDecoder(self.cpu, block.data, self.image) as instructions:
            return _BySteps(self, instructions, end_tsc).run(block, next_ip)

    def walk(self, address: int, mode: int) -> Steps:
        """Yield the instructions from an address on. The last is the first that needs a trace."""
        start = schema.START_AT.build(
            {"mode": schema.MODE_EXEC_BITS.get(mode, 0b11), "ip": address}
        )
        with InstructionDecoder(self.cpu, np.frombuffer(start, np.uint8), self.image) as decoder:
            status = decoder.sync_forward()
            while status >= 0 and status & PTS_EVENT_PENDING:
                status, _ = decoder.event()
            for step in decoder.instructions():
                yield step
                if step[0] < 0:
                    return

    def loops_for_ever(self, address: int, mode: int) -> bool:
        """Whether the code at this address is an endless loop of direct jumps."""
        seen = set()
        for _, reached, _ in islice(self.walk(address, mode), _GIVE_UP):
            if reached in seen:
                return True
            seen.add(reached)
        return False

    def count_addresses(self, runs: Counter[Run]) -> Counter[int]:
        """How often the instruction at each address ran."""
        counts: Counter[int] = Counter()

        def count(run: Run, times: int) -> None:
            first, mode, length = run
            for _, address, _ in islice(self.walk(first, mode), length):
                counts[address] += times

        on_deep_stack(map(count, runs, runs.values()))
        return counts


class _Pass(ABC):
    """One pass over a PSB block."""

    def __init__(self, code: Code, decoder: Decoder, end_tsc: int | None) -> None:
        self._code = code
        self._decoder = decoder
        self._end_tsc = end_tsc
        self._stretch = Stretch()
        self._latest: tuple[int, int] | None = None  # an instruction's address and mode
        self._offset = -1
        self._since_packet = 0

    def run(self, block: PsbBlock, next_ip: int | None) -> Stretch:
        if block.tsc is not None:
            self._stretch.mark(timeline.CLOCK_TICK, tsc=block.tsc)
        self._stretch.mark(timeline.SYNC_POINT)
        with suppress(_BlockEnds):
            status = self._take_events(self._checked(self._decoder.sync_forward()))
            ends_in_event = True
            while not status & PTS_EOS:
                status = self._advance()
                ends_in_event = bool(status & PTS_EVENT_PENDING)
                status = self._take_events(status)
            if next_ip is not None and self._latest:
                # LLDB goes on from the latest instruction. After an event, it thus counts that
                # one twice; and if the next block starts there, it misses the turn of a loop.
                self._stretch.has_inexact_end = ends_in_event or self._latest[0] == next_ip
                self._run_up_to(next_ip, *self._latest)
        return self._stretch

    @abstractmethod
    def _advance(self) -> int:
        """Decode and count instructions. The one that uses the last packet is not counted."""

    @abstractmethod
    def _remaining_steps(self) -> Steps:
        """The instructions after the trace is used up."""

    @abstractmethod
    def _checked(self, status: int, address: int = 0) -> int:
        """Return the decoder's status, or raise if it is an error."""

    def _take_events(self, status: int) -> int:
        while status & PTS_EVENT_PENDING:
            status, event = self._decoder.event()
            self._checked(status)
            self._take(event)
        return status

    def _take(self, event: Event) -> None:
        if event.tsc is not None:
            if self._end_tsc is not None and event.tsc >= self._end_tsc:
                self._stop(f"the trace goes on to TSC {event.tsc}, after the thread left the CPU")
            self._stretch.mark(timeline.CLOCK_TICK, tsc=event.tsc)
        # From 2.1 on, libipt also reports that tracing is still disabled at a PSB.
        if event.type in _DISABLED and not event.is_status_update:
            self._stretch.mark(_DISABLED[event.type])
        elif event.type == schema.PTEV_OVERFLOW:
            self._stretch.mark(timeline.ERROR, message=error_text(-schema.PTE_OVERFLOW))

    def _run_up_to(self, next_ip: int, address: int, mode: int) -> None:
        steps = self._remaining_steps()
        while address != next_ip:
            self._count(address, mode)
            status, address, mode = next(steps)
            if status < 0:
                self._fail(status, address)

    def _count(self, address: int, mode: int) -> None:
        """Count one instruction, and stop if the trace no longer moves on."""
        self._stretch.instructions += 1
        if self._code.keep_runs:
            self._stretch.runs[address, mode, 1] += 1
        self._since_packet = 0 if self._has_read_on() else self._since_packet + 1
        if self._since_packet >= _SUSPECT_A_LOOP:
            self._check_for_loop(address, mode)

    def _has_read_on(self) -> bool:
        before, self._offset = self._offset, self._decoder.offset()
        return self._offset != before

    def _check_for_loop(self, address: int, mode: int) -> None:
        if self._since_packet >= _GIVE_UP:
            self._stop(f"{_GIVE_UP:,} instructions needed no packet", timeline.FATAL_ERROR)
        rounds, rest = divmod(self._since_packet, _SUSPECT_A_LOOP)
        if not rest and rounds.bit_count() == 1 and self._code.loops_for_ever(address, mode):
            self._stop(f"the code at {address:#x} loops for ever", timeline.FATAL_ERROR)

    def _fail(self, status: int, address: int) -> NoReturn:
        self._stop(error_text(status) + (f" at {address:#x}" if address else ""))

    def _stop(self, message: str, kind: str = timeline.ERROR) -> NoReturn:
        self._stretch.mark(kind, message=message)
        raise _BlockEnds


class _BySteps(_Pass):
    def __init__(self, code: Code, decoder: InstructionDecoder, end_tsc: int | None) -> None:
        super().__init__(code, decoder, end_tsc)
        self._steps = decoder.instructions()

    def _advance(self) -> int:
        status, address, mode = next(self._steps)
        self._latest = address, mode
        if not self._checked(status, address) & PTS_EOS:
            self._count(address, mode)
        return status

    def _remaining_steps(self) -> Steps:
        return self._steps

    def _checked(self, status: int, address: int = 0) -> int:
        if status < 0:
            self._fail(status, address)
        return status


class _ByBlocks(_Pass):
    _decoder: BlockDecoder
    _is_64_bit = False  # libipt's cache of blocks does not tell one mode from another
    _is_at_far_branch = False
    _is_disabled = False

    def _take(self, event: Event) -> None:
        is_disabling = event.type == schema.PTEV_DISABLED and not event.is_status_update
        if event.type == schema.PTEV_EXEC_MODE:
            self._is_64_bit = event.mode == schema.PTEM_64BIT
        elif is_disabling and not self._is_at_far_branch:
            raise _NeedsSteps  # only steps check that a near branch can have disabled tracing
        super()._take(event)

    def _next_blocks(self) -> tuple[int, NDArray[np.void]]:
        # libipt 2.1 reports the mode only in the first call, which decodes nothing if disabled.
        if not (self._is_64_bit or self._is_disabled):
            raise _NeedsSteps
        return self._decoder.blocks(self._code.batch)

    def _advance(self) -> int:
        status, blocks = self._next_blocks()
        lengths = blocks["ninsn"]
        # The one common failure, a branch to code that the bundle lacks, is the same by steps.
        if status == -schema.PTE_NOMAP and not lengths[-1]:
            self._count_blocks(blocks)
            self._fail(status, int(blocks[-1]["ip"]))
        uses_up_trace = self._checked(status) & PTS_EOS
        if (uses_up_trace and not lengths[-1]) or not (self._has_read_on() or status):
            raise _NeedsSteps
        if len(filled := lengths.nonzero()[0]):
            last = blocks[filled[-1]]
            self._latest = int(last["end_ip"]), int(last["mode"])
            self._is_at_far_branch = int(last["iclass"]) in schema.FAR_BRANCHES
        if uses_up_trace:
            lengths[-1] -= 1
        self._count_blocks(blocks)
        return status

    def _count_blocks(self, blocks: NDArray[np.void]) -> None:
        if (count := int(blocks["ninsn"].sum())) >= _GIVE_UP:
            raise _NeedsSteps
        self._stretch.instructions += count
        if self._code.keep_runs:
            self._stretch.runs.update(_runs_of(blocks))

    def _remaining_steps(self) -> Steps:
        _, blocks = self._next_blocks()
        if not blocks[0]["ninsn"]:
            raise _NeedsSteps
        return self._code.walk(int(blocks[0]["ip"]), int(blocks[0]["mode"]))

    def _checked(self, status: int, address: int = 0) -> int:
        if status < 0:
            raise _NeedsSteps
        self._is_disabled = bool(status & PTS_IP_SUPPRESSED)
        return status

    def _check_for_loop(self, address: int, mode: int) -> None:
        raise _NeedsSteps


def _runs_of(blocks: NDArray[np.void]) -> Iterator[Run]:
    return zip(
        blocks["ip"].tolist(), blocks["mode"].tolist(), blocks["ninsn"].tolist(), strict=True
    )
