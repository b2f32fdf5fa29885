"""Whether the recorded processes ran to their end."""

from collections.abc import Iterator

from memprof.base.units import some_of
from memprof.check.verdict import Status, Verdict
from memprof.model.heap import Heap

_CUT_SHORT = "the profile covers only part of the work; let it finish, or use `run --duration`"
_JUDGEMENTS: dict[str, tuple[Status, str]] = {
    "crash": ("fail", "the profile covers only the work before that; mend the crash"),
    "signal": ("warn", _CUT_SHORT),
    "unknown": ("warn", "the profile may cover only part of the work"),
}


def check_endings(heap: Heap) -> Iterator[Verdict]:
    for kind, (status, advice) in _JUDGEMENTS.items():
        endings = [
            f"{process.name} (pid {process.pid}) {process.ending.description}"
            for process in heap.processes
            if process.ending.kind == kind
        ]
        if endings:
            yield Verdict("health", f"ending: {kind}", status, f"{some_of(endings)}, so {advice}")
