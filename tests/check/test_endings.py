"""A run that did not do its work fails."""

from dataclasses import replace
from itertools import count

import pytest

from memprof.loading.loader import merge_inputs
from memprof.loading.reading import Reading
from memprof.model.commands import RecordedCommand, StartedProcess
from memprof.model.processes import Ending
from memprof.saving import Target, save_heap
from tests.check.builds import failures
from tests.support.cli import memprof, refusal
from tests.support.toolchain import INPUTS

OK, FAILED, TIMED = Ending("exit", 0), Ending("exit", 1), Ending("duration", 15)
KILLED, CRASHED = Ending("signal", 9), Ending("crash", 11)


@pytest.fixture
def run(tmp_path):
    """Writes a snapshot whose command ended so, and started these other processes."""
    heap, numbers = merge_inputs(Reading.of([str(INPUTS / "probe/service.parquet")])), count()

    def write(ending, *others, lists_commands=True):
        own = replace(heap.processes[0], ending=ending)
        started = (StartedProcess(own.pid, own.name, ending), *others)
        commands = (RecordedCommand(own.name, own.pid, ending, started),) * lists_commands
        changed = replace(heap, processes=(own,), origin=heap.origin._replace(commands=commands))
        path = tmp_path / f"{next(numbers)}.parquet"
        save_heap(changed, Target(str(path), "snapshot"))
        return path

    return write


@pytest.mark.parametrize("lists_commands", [True, False])
@pytest.mark.parametrize(
    ("ending", "words", "option"),
    [
        (FAILED, "exited with 1", "1"),
        (KILLED, "SIGKILL", "SIGKILL"),
        (CRASHED, "crashed with SIGSEGV", "segv"),
        (Ending("running"), "still running", "running"),
    ],
)
def test_the_command_must_end_as_expected(run, ending, words, option, lists_commands):
    def write(ending):
        return run(ending, lists_commands=lists_commands)

    new, silent = write(ending), INPUTS / "shop/base.parquet"
    for baseline in ((), ("--baseline", write(OK))):
        (message,) = failures(new, *baseline)
        assert words in message and "--allow-ending" in message
        assert not failures(new, *baseline, "--allow-ending", option)
    assert words in failures(new, "--baseline", silent)[0]
    assert not failures(run(ending), "--baseline", new)
    assert words in failures(run(OK), "--baseline", new)[0]


def test_duration_is_a_success_unless_the_baseline_finished(run):
    assert not failures(run(TIMED)) and not failures(run(TIMED), "--baseline", run(TIMED))
    assert "--allow-ending duration" in failures(run(TIMED), "--baseline", run(OK))[0]


@pytest.mark.parametrize(
    ("worker", "option"),
    [
        (StartedProcess(7, "worker", KILLED), "SIGKILL"),
        (StartedProcess(7, "worker", Ending()), "lost"),
        (StartedProcess(7, "worker", OK, "no room"), "lost"),
    ],
)
def test_a_process_may_be_killed_or_lost_only_as_in_the_baseline(run, worker, option):
    whole, once = run(OK, StartedProcess(7, "worker", OK)), run(OK, worker)
    for baseline in ((), ("--baseline", whole)):
        (message,) = failures(once, *baseline)
        assert message.startswith("worker (pid 7) ") and message.endswith(option)
        assert not failures(once, *baseline, "--allow-ending", option)
    assert not failures(once, "--baseline", once) and not failures(whole, "--baseline", once)
    assert failures(run(OK, worker, worker._replace(pid=8)), "--baseline", once)
    older = run(OK, lists_commands=False)  # it cannot say what became of the worker
    assert "worker (pid 7)" in memprof("check", once, "--baseline", older).stderr


def test_what_scripts_do_all_the_time_passes(run):
    others = [("grep", FAILED), ("yes", Ending("signal", 13)), ("sh", Ending("exec"))]
    assert not failures(run(OK, *(StartedProcess(n, *each) for n, each in enumerate(others))))


def test_an_ending_that_does_not_exist_is_refused(run):
    assert "is not an ending" in refusal("check", run(OK), "--allow-ending", "SIGFOO")
