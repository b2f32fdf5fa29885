"""Warnings about the recordings and side files that were read."""

from dataclasses import dataclass, field

from memprof.base.arrays import exact_sum
from memprof.base.units import share_of_bytes, some_of
from memprof.formats.recording.reader import Recording
from memprof.formats.side.reader import SideFile
from memprof.model.dump import Dump
from memprof.schemas.recording import Flag
from memprof.schemas.side_file import MISSED_BLOCKS, REUSED_ADDRESSES

_NOTEWORTHY_PART = 100  # of the peak

_FLAG_REMARKS = {
    MISSED_BLOCKS: "a signal handler allocated or freed inside another allocation, so the peak "
    "and the live bytes are off by those blocks",
    REUSED_ADDRESSES: "something was loaded where an unloaded library had been, so frames in "
    "either may have the other's names; open libraries with RTLD_NODELETE",
}
_RECORDING_REMARKS = {
    Flag.MISSED_BLOCKS: _FLAG_REMARKS[MISSED_BLOCKS],
    Flag.RAN_OUT_OF_ROOM: "recording stopped early, as the recorder ran out of memory or disk "
    "space, or met a limit on file size; the figures are those up to then",
    Flag.WAS_STUCK: "recording stopped early, as a thread was interrupted inside the recorder and "
    "never came back; the figures are those up to then",
}


@dataclass
class ProbeLog:
    stale: list[str] = field(default_factory=list)  # side files of another raw file
    flagged: list[tuple[str, str]] = field(default_factory=list)  # a remark, and a process
    peak_size: int = 0
    stackless_peak_size: int = 0

    def add(self, side: SideFile, dump: Dump) -> None:
        self.flagged += (
            (remark, f"{side.name} (PID {side.pid})")
            for flag, remark in _FLAG_REMARKS.items()
            if side.flags & flag
        )
        self.peak_size += side.peak_size
        self.stackless_peak_size += side.peak_size - exact_sum(dump.columns["peak_size"])

    def add_recording(self, recording: Recording) -> None:
        self.flagged += (
            (remark, f"{recording.name} (PID {recording.pid})")
            for flag, remark in _RECORDING_REMARKS.items()
            if flag in recording.flags
        )

    def update(self, other: "ProbeLog") -> None:
        self.stale += other.stale
        self.flagged += other.flagged
        self.peak_size += other.peak_size
        self.stackless_peak_size += other.stackless_peak_size

    def remarks(self) -> list[str]:
        remarks = [
            f"{some_of([name for each, name in self.flagged if each == remark])}: {remark}"
            for remark in sorted({remark for remark, _ in self.flagged})
        ]
        if self.stale:
            remarks.append(
                f"{some_of(self.stale)}: not used, as the raw file beside it is not the one that "
                "it was written with"
            )
        if self.stackless_peak_size * _NOTEWORTHY_PART > self.peak_size:
            remarks.append(
                f"{share_of_bytes(self.stackless_peak_size, self.peak_size)} at the peak is in no "
                "row: the runtime keeps no stack of a block that is freed while libraries load"
            )
        return remarks
