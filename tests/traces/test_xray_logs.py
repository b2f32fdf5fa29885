"""Made-up logs with known answers: the FDR encoding, the pairing of calls, and the frames."""

import random
from collections import defaultdict

import pytest

from memprof import MemprofWarning
from memprof.traces import xray
from memprof.traces.xray import fdr, pairing
from tests.support.cli import memprof
from tests.traces.xray_recording import BINARY, FIXTURES, llvm_account
from tests.traces.xray_synthesis import (
    ENTER,
    ENTER_ARG,
    EXIT,
    TAIL_EXIT,
    argument,
    basic_log,
    buffer,
    event,
    fdr_log,
    function,
    new_cpu,
    wrap,
)

CALL_COLUMNS = ["thread", "start", "function_id", "cpu", "duration", "depth"]


@pytest.fixture
def load(tmp_path):
    def load(data, **options):
        (tmp_path / "log").write_bytes(data)
        return xray.load(tmp_path / "log", **options)

    return load


def table(frame, columns=None):
    return [tuple(row) for row in frame[columns or frame.columns].to_numpy().tolist()]


def test_frames(load):
    records = [
        (ENTER, 1, 1000, 7, 2),
        (ENTER, 2, 1010, 9, 4),
        (ENTER_ARG, 2, 1020, 7, 2),
        (TAIL_EXIT, 2, 1050, 7, 4),
        (EXIT, 2, 1060, 9, 4),
        (EXIT, 1, 1100, 7, 2),
    ]
    log = load(basic_log(records, frequency=10), instr_map=BINARY)
    assert list(log.calls()) == [
        "function_id",
        "function",
        "thread",
        "cpu",
        "start",
        "duration",
        "depth",
    ]
    assert table(log.calls()) == [
        (1, "spin(int)", 7, 2, 0, 10, 0),
        (2, "tail_callee(int)", 7, 2, 2, 3, 1),
        (2, "tail_callee(int)", 9, 4, 1, 5, 0),
    ]
    assert table(log.threads(), ["thread", "start", "end", "duration"]) == [
        (7, 0, 10, 10),
        (9, 1, 6, 5),
    ]
    assert table(log.cpus(), ["cpu", "start", "end", "duration"]) == [(2, 0, 10, 10), (4, 1, 6, 5)]
    assert log.functions().iloc[1].to_dict() == {
        "function_id": 2,
        "count": 2,
        "min": 3,
        "median": 5,
        "p90": 5,
        "p99": 5,
        "max": 5,
        "sum": 8,
        "location": "workload.cpp:27:0",
        "function": "tail_callee(int)",
    }


def test_frames_without_a_call_keep_their_columns(load):
    log = load(basic_log([(ENTER, 1, 0), (EXIT, 1, 5)]), recursive_calls_only=True)
    assert log.calls().shape == (0, 7) and log.functions().shape == (0, 10)


def test_recorded_calls_add_up_to_the_table():
    log = xray.load(FIXTURES / "threads-fdr.xray", BINARY)
    calls, functions = log.calls(), log.functions().set_index("function")
    sums = calls.groupby("function", observed=True).duration.sum()
    assert sums.to_dict() == pytest.approx(functions["sum"].to_dict())
    assert calls[calls.depth == 0].function.tolist() == ["calls(void*)"] * 5


@pytest.mark.parametrize("payload", [None, b"x", b"\x0b\x0f" * 12])
def test_fdr_time_and_cpu(load, payload):
    pause = wrap(2**40 + 60) if payload is None else event(payload, delta=50)
    records = [
        *(new_cpu(3, 2**40), function(ENTER_ARG, 2**28 - 1, 10), argument(2**64 - 1), argument(1)),
        *(pause, function(ENTER, 2, 5), new_cpu(300, 2**40 + 100), function(ENTER, 3, 0)),
        *(function(EXIT, 3, 2**32 - 1), wrap(2**41), function(TAIL_EXIT, 2, 1)),
        function(EXIT, 2**28 - 1, 1),
    ]
    assert table(load(fdr_log(buffer(), buffer(*records))).calls(), CALL_COLUMNS) == [
        (1, 0, 2**28 - 1, 3, 2**40 - 8, 0),
        (1, 55, 2, 3, 2**40 - 64, 1),
        (1, 90, 3, 300, 2**32 - 1, 2),
    ]


def test_fdr_buffers_are_put_in_time_order(load, monkeypatch):
    """Across a second's end and in a wrapped ring; llvm-xray fails at both."""
    monkeypatch.setattr(fdr, "_BATCH_BYTES", 100)
    kinds = [ENTER] * 20 + [EXIT] * 20
    buffers = [
        buffer(
            new_cpu(0, tick),
            function(kind, 1, 0),
            thread=thread,
            clock=divmod(999_995 + tick // 2, 10**6),
        )
        for tick, kind in enumerate(kinds)
        for thread in (2, 1)
    ]
    calls = load(fdr_log(*buffers[33:], *buffers[:33])).calls()
    assert calls.duration.tolist() == list(range(39, 0, -2)) * 2


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (basic_log([(ENTER, 2, 0), (ENTER, 1, 0), (EXIT, 1, 5)]), "left out 1 call with no exit"),
        (basic_log([(EXIT, 2, 0), (ENTER, 1, 0), (EXIT, 1, 5)]), "skipped 1 exit"),
        (basic_log([(ENTER, 1, 9), (EXIT, 1, 4)]), "the clock ran backwards during 1 call"),
        (basic_log([(ENTER, 1, 0), (EXIT, 1, 5)], frequency=0), "times are in ticks"),
        (
            fdr_log(
                buffer(
                    new_cpu(0, 1),
                    function(ENTER, 1, 0),
                    event(b"x", 2, kind=8),
                    function(EXIT, 1, 3),
                )
            ),
            "calls may be missing, as XRay's runtime loses the end of a buffer",
        ),
        (
            fdr_log(*[buffer(new_cpu(0, 1), function(ENTER, 1, 0), function(EXIT, 1, 5))] * 2),
            "repeats the thread and start time of 1 buffer",
        ),
    ],
    ids=["open", "stray", "backwards", "frequency", "typed", "repeated"],
)
def test_what_is_dropped_or_in_doubt_is_said(load, data, message):
    with pytest.warns(MemprofWarning, match=message):
        assert load(data, keep_going=True).functions()["max"].tolist() == [5]


def test_huge_ids_and_latencies(load):
    records = [(ENTER, 2**31 - 1, 0), (ENTER, 5, 1), (EXIT, 5, 3), (EXIT, 2**31 - 1, 2**63)]
    functions = load(basic_log(records * 2)).functions()
    assert table(functions, ["function_id", "sum"]) == [(5, 4), (2**31 - 1, 2**64)]


def test_deep_recursion(load):
    depth = 70_000
    log = load(
        fdr_log(buffer(new_cpu(0, 0), function(ENTER, 1, 1) * depth, function(EXIT, 1, 1) * depth))
    )
    assert table(log.calls(), ["depth", "duration"]) == [
        (n, 2 * (depth - n) - 1) for n in range(depth)
    ]


def random_records(seed):
    """Threads that mostly nest their calls, but lose some entries and some exits."""
    chance, stacks, thread = random.Random(seed), defaultdict(list), 1
    loss = chance.choice([0, 0.02, 0.2])
    for tsc in range(1500):
        thread = chance.randint(1, 3) if chance.random() < 0.05 else thread
        stack = stacks[thread]
        if stack and chance.random() < 0.5:
            record = chance.choice([EXIT, TAIL_EXIT]), stack.pop()
        else:
            stack.append(chance.randint(1, 6))
            record = ENTER, stack[-1]
        if tsc == 0 or chance.random() >= loss:
            yield *record, tsc, thread, tsc % 7


def calls_by_stack(records, deduce):
    stacks = defaultdict(list)
    for kind, number, tsc, thread, cpu in records:
        stack = stacks[thread]
        open_ids = [frame[0] for frame in stack]
        if kind == ENTER:
            stack.append((number, tsc, cpu))
        elif number in (open_ids if deduce else open_ids[-1:]):
            for _ in range(open_ids[::-1].index(number) + 1):
                closed, start, first_cpu = stack.pop()
                yield thread, start, closed, first_cpu, tsc - start, len(stack)


@pytest.mark.filterwarnings("ignore::memprof.MemprofWarning")
@pytest.mark.parametrize("seed", range(12))
def test_pairing_equals_a_plain_stack(load, monkeypatch, seed):
    monkeypatch.setattr(pairing, "_BATCH", [1, 50, 4096, 333][seed % 4])
    records = list(random_records(seed))
    for deduce in (False, True):
        log = load(basic_log(records), keep_going=True, deduce_sibling_calls=deduce)
        assert table(log.calls(), CALL_COLUMNS) == sorted(calls_by_stack(records, deduce))


@pytest.mark.parametrize("seed", range(6))
def test_lossy_logs_equal_llvm_xray(tmp_path, seed):
    log = tmp_path / "log"
    log.write_bytes(basic_log(random_records(seed), frequency=2_999_999_999))
    for options in ([], ["-d"], ["-recursive-calls-only"], ["-d", "-recursive-calls-only"]):
        words = [log, "-k", "-f=csv", *options]
        assert memprof("xray", "account", *words).text == llvm_account(*words)
