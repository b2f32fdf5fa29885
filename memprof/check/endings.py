"""Judge whether a run did its work: how its command ended, and which processes were cut short."""

import signal
from collections import Counter
from collections.abc import Collection, Iterator
from typing import NamedTuple

from memprof.base.units import some_of
from memprof.check.verdict import Status, Verdict, verdict
from memprof.model.commands import StartedProcess
from memprof.model.heap import Heap
from memprof.model.processes import Ending

LOST = "lost"
_SUCCESSES = ("0", "duration")  # `run` exits with 0 for both
_PARTIAL = "so the profile may cover only part of the work"


class _Outcome(NamedTuple):
    """How one process ended."""

    name: str
    pid: int
    word: str  # as --allow-ending spells it
    description: str

    def __str__(self) -> str:
        return f"{self.name} (pid {self.pid}) {self.description}"


def parse_ending(text: str) -> str:
    """The usual spelling of a value of --allow-ending. Raises ValueError if it names no ending."""
    word = text.strip()
    if word.isdecimal() and int(word) < 256:
        return str(int(word))
    if word.lower() in ("duration", "running", LOST):
        return word.lower()
    if (name := f"SIG{word.upper().removeprefix('SIG')}") in signal.Signals.__members__:
        return signal.Signals[name].name
    raise ValueError(
        f"{text!r} is not an ending; give an exit status, a signal such as SIGTERM, or one of "
        f"duration, running and {LOST}"
    )


def check_endings(heap: Heap, baseline: Heap | None, allowed: Collection[str]) -> Iterator[Verdict]:
    """A failure if the command or a process ended in a way that neither the baseline nor
    `allowed` makes expected."""
    if commands := _commands(heap):
        earlier = [] if baseline is None else _commands(baseline, {c.name for c in commands})
        yield _command_verdict(commands, earlier, allowed)
    yield from _process_verdicts(heap, baseline, allowed, commands)


def _command_verdict(
    commands: list[_Outcome], earlier: list[_Outcome], allowed: Collection[str]
) -> Verdict:
    expected = {*([each.word for each in earlier] or _SUCCESSES), *allowed}
    wrong = [command for command in commands if command.word not in expected]
    if not wrong:
        said = some_of([f"{command.name} {command.description}" for command in commands])
        return verdict("health", "ending", True, said)
    before = f", where the baseline's command {earlier[0].description}" if earlier else ""
    effect = "so they may not have done the same work" if earlier else _PARTIAL
    message = f"{some_of(list(map(str, wrong)))}{before}, {effect}; {_remedy(wrong[0].word)}"
    return verdict("health", "ending", False, message)


def _process_verdicts(
    heap: Heap, baseline: Heap | None, allowed: Collection[str], commands: list[_Outcome]
) -> Iterator[Verdict]:
    """Each program may be killed or lost as often in a run as it was in a run of the baseline."""
    usual: Counter[tuple[str, str]] = Counter()
    for run in [] if baseline is None else _casualties(baseline):
        usual |= Counter((each.name, each.word) for each in run)
    judged = {(command.pid, command.word) for command in commands}
    found: dict[tuple[str, Status], list[_Outcome]] = {}
    for run in _casualties(heap):
        unusual = Counter((each.name, each.word) for each in run) - usual
        for each in run:
            is_new = unusual[each.name, each.word] and (each.pid, each.word) not in judged
            if is_new and each.word not in allowed:
                found.setdefault((each.word, _status(each, heap, baseline)), []).append(each)
    for (word, status), outcomes in found.items():
        message = f"{some_of(list(map(str, outcomes)))}, {_PARTIAL}; {_remedy(word)}"
        yield Verdict("health", f"ending: {word}", status, message)


def _status(outcome: _Outcome, heap: Heap, baseline: Heap | None) -> Status:
    if outcome.word == "SIGPIPE":  # the usual end of a pipeline's writer, and a matter of timing
        return "warn"
    if outcome.word == LOST and not heap.origin.commands:  # no `run` was there to see it end
        return "warn"
    # A baseline that lists only its recorded processes says nothing of what became of the others.
    if baseline is not None and baseline.processes and not baseline.origin.commands:
        return "fail" if outcome.name in {each.name for each in baseline.processes} else "warn"
    return "fail"


def _commands(heap: Heap, names: Collection[str] = ()) -> list[_Outcome]:
    """How the command of each run ended, as far as the heap says.

    A heap that does not list its commands still says so if each run has one process, or one whose
    name is among `names`.
    """
    if heap.origin.commands:
        return [_outcome(each.name, each.pid, each.ending) for each in heap.origin.commands]
    processes = [each for each in heap.processes if not names or each.name in names]
    if len(processes) != heap.runs:
        return []
    known = [each for each in processes if each.ending.kind not in ("unknown", "exec")]
    return [_outcome(each.name, each.pid, each.ending) for each in known]


def _casualties(heap: Heap) -> list[list[_Outcome]]:
    """For each run, the processes that were killed or lost."""
    runs = [command.processes for command in heap.origin.commands] or [
        tuple(StartedProcess(each.pid, each.name, each.ending) for each in heap.processes)
    ]
    return [list(filter(None, map(_casualty, processes))) for processes in runs]


def _casualty(process: StartedProcess) -> _Outcome | None:
    if process.ending.kind in ("signal", "crash"):
        return _outcome(process.name, process.pid, process.ending)
    if process.is_lost:
        return _Outcome(process.name, process.pid, LOST, f"was not recorded ({process.coverage})")
    if process.ending.kind == "unknown" and process.coverage == "recorded":
        return _outcome(process.name, process.pid, process.ending)
    return None


def _outcome(name: str, pid: int, ending: Ending) -> _Outcome:
    signals = {each.value: each.name for each in signal.Signals}
    by_signal = signals.get(ending.number, LOST)
    words = {"exit": str(ending.number), "signal": by_signal, "crash": by_signal, "unknown": LOST}
    return _Outcome(name, pid, words.get(ending.kind, ending.kind), ending.description)


def _remedy(word: str) -> str:
    return f"if that is expected, add --allow-ending {word}"
