"""Synthetic Intel PT traces, against the known run and against lldb-22."""

import json
import random
import re
import subprocess
import sys
from collections import Counter
from unittest.mock import Mock

import pytest

from memprof.traces import pt
from memprof.traces.pt import decoding
from memprof.traces.pt.bundle import read_bundle
from memprof.traces.pt.threads import decode
from tests.cli.shell import start
from tests.support.cli import memprof
from tests.support.toolchain import call, tool
from tests.traces import pt_synthesis as synthesis
from tests.traces.lldb import lldb, lldb_info, our_info
from tests.traces.pt_synthesis import HANG, KERNEL_ADDRESS, Packets, run, switch

STEPS = run()
ADDRESSES = Counter(step.address for step in STEPS)
SYSTEM_CALLS = [index + 1 for index, step in enumerate(STEPS) if step.kind == "syscall"]
PSB_EVERY = 5000  # none of these falls where LLDB's method is inexact

pytestmark = pytest.mark.usefixtures("each_libipt")


def stats(bundle):
    return [thread["threadStats"] for thread in memprof("pt", "info", bundle, "--json").json()]


def addresses(bundle):
    threads = decode(read_bundle(bundle), keep_runs=True).threads
    return [thread.code.count_addresses(thread.timeline.runs) for thread in threads]


def two_threads(folder):
    traces = {7: Packets().visit(STEPS), 9: Packets().visit(STEPS, psb_every=PSB_EVERY, tsc=50)}
    return synthesis.per_thread(folder, traces)


def relocated(folder):
    return synthesis.per_thread(folder, {7: Packets().visit(run(0x7F0000001000))}, 0x7F0000001000)


def kernel(folder):
    steps = run(KERNEL_ADDRESS)
    return synthesis.kernel(
        folder, {4: Packets().visit(steps, tsc=8), 6: Packets().visit(steps, 0, 900)}
    )


def with_errors(folder):
    def after(packets):
        return packets.visit(STEPS)

    traces = [
        after(Packets().psb().enable(0xDEAD0000).raw(b"\x06")),
        after(Packets().psb().enable(HANG).raw(b"\x06\x06")),
        after(Packets().psb(tsc=1).enable(HANG).raw(b"\x01")),
        Packets().visit(STEPS, 0, 0).overflow(STEPS[0].address).execute(STEPS, 0, len(STEPS)),
    ]
    return synthesis.per_thread(folder, dict(enumerate(traces, 1)))


def lost_switches(folder):
    """Every way in which records fail to pair, blocks of no thread, and a thread of no process."""
    packets = Packets()
    for tsc in range(1000, 12_000, 1000):
        packets.visit(STEPS, 0, 100 if tsc < 11_000 else 10, tsc=tsc)
    packets.visit(STEPS, tsc=20_000).visit(STEPS, 0, 10, tsc=90_000)
    records = [
        *[("out", 1, 1500), ("in", 1, 2500), ("in", 2, 3500), ("out", 1, 4500), ("out", 2, 5500)],
        *[("in", 1, 5600), ("out", 1, 5700), ("in", 3, 6000), ("out", 3, 7500)],
        *[("in", 8, 7600, 999), ("out", 8, 8500, 999), ("in", 1, 19_000), ("out", 1, 24_000)],
    ]
    other_record = b"\2\0\0\0\0\0\x18\0" + bytes(16)
    cpus = {
        0: (packets, [other_record, *(switch(*record) for record in records)]),
        1: (Packets().visit(STEPS, 0, 50, tsc=30_100), [switch("in", 2, 30_000)]),
        2: (Packets().visit(STEPS, 0, 50, tsc=40_100), [switch("out", 2, 41_000)]),
    }
    return synthesis.per_cpu(folder, cpus, tids=[5, 2])


def where_the_decoders_differ(folder):
    """libipt's block decoder alone would accept these, once it has seen the code."""
    sound = Packets().visit(STEPS, 0, 300)
    traces = [
        sound,
        bytes(sound).replace(b"\x99\x01", b""),  # no mode
        bytes(sound).replace(b"\x99\x01", b"\x99\x02"),  # 32-bit code
        Packets().psb().enable(STEPS[0].address).raw(b"\x21\x34\x12"),  # a branch to nowhere
        Packets().psb().enable(STEPS[0].address).raw(b"\x01"),  # disabled with no system call
    ]
    return synthesis.per_thread(folder, dict(enumerate(traces, 1)))


BUNDLES = [
    two_threads,
    relocated,
    synthesis.migration,
    kernel,
    with_errors,
    lost_switches,
]


@pytest.mark.parametrize("make", BUNDLES)
def test_equals_lldb(tmp_path, make):
    bundle = make(tmp_path)
    assert our_info(bundle) == lldb_info(bundle)
    ours = re.sub(r"  Total number of instructions: \d+\n", "", memprof("pt", "info", bundle).text)
    theirs = lldb(bundle, "thread trace dump info all")
    assert re.sub(r"\d+\.\d\ds", "", ours) == re.sub(r"\d+\.\d\ds", "", theirs)


def test_lldb_decodes_the_known_run_with_the_same_events(tmp_path):
    bundle = synthesis.migration(tmp_path)
    items = json.loads(lldb(bundle, "thread trace dump instructions 1 -f -r -a -e --json"))
    decoded = [int(item["loadAddress"], 16) for item in items if "loadAddress" in item]
    assert decoded == [step.address for step in STEPS]
    events = pt.load(bundle).events().query("thread == 101")
    expected = [(item["id"], item["event"]) for item in items if "event" in item]
    assert list(zip(events["item"], events.kind, strict=True)) == expected


def damaged_trace(chance):
    start = chance.randrange(len(STEPS) - 1500)
    every, tsc = chance.choice([0, 97, 300]), chance.choice([None, 50])
    data = bytearray(
        bytes(Packets().visit(STEPS, start, start + chance.randrange(1, 1500), every, tsc))
    )
    at = chance.randrange(len(data))
    overflow = bytes(Packets().overflow(chance.choice(STEPS).address))
    flipped = data[:at] + chance.randbytes(1) + data[at + 1 :]
    return chance.choice([data, data[:at], data[at:], data[:at] + overflow + data[at:], flipped])


def randomly_damaged(folder):
    chance = random.Random(0)
    return synthesis.per_thread(folder, {tid: damaged_trace(chance) for tid in range(1, 200)})


@pytest.mark.parametrize("make", [randomly_damaged, where_the_decoders_differ])
def test_damaged_traces(tmp_path, monkeypatch, each_libipt, make):
    """Each libipt has its own reading of damage. Ours is that of its instruction decoder."""
    bundle = make(tmp_path)
    found = our_info(bundle)
    if make is randomly_damaged:
        assert sum(thread["threadStats"]["errors"]["totalCount"] for thread in found) > 50
    if each_libipt == (2, 0):
        assert found == lldb_info(bundle)
    monkeypatch.setattr(decoding._ByBlocks, "run", Mock(side_effect=decoding._NeedsSteps))
    assert our_info(bundle) == found


@pytest.mark.parametrize("make", [two_threads, synthesis.migration])
def test_each_instruction_is_counted_as_often_as_it_ran(tmp_path, make):
    bundle = make(tmp_path)
    assert addresses(bundle) == [ADDRESSES, ADDRESSES]
    for thread in stats(bundle):
        assert thread["instructionCount"] == len(STEPS)
        assert thread["traceItemsCount"] == len(STEPS) + thread["events"]["totalCount"]


@pytest.mark.parametrize("make", [two_threads, relocated, synthesis.migration, kernel])
def test_instructions_per_function(tmp_path, make):
    functions = pt.load(make(tmp_path)).functions()
    first = functions[functions.thread == functions.thread[0]]
    expected = Counter(step.function for step in STEPS).most_common()
    assert list(zip(first.function, first.instructions, strict=True)) == expected
    assert set(functions.module) == {str(tmp_path / "program")}


@pytest.mark.parametrize("make", [two_threads, synthesis.migration, kernel])
def test_a_sound_trace_is_never_decoded_by_steps(tmp_path, monkeypatch, make):
    monkeypatch.delattr(decoding, "_BySteps")
    assert stats(make(tmp_path))[0]["instructionCount"] == len(STEPS)


def test_events_of_a_migration(tmp_path):
    events = pt.load(synthesis.migration(tmp_path)).events()
    moves = events[events.kind == "CPU core changed"]
    third = len(STEPS) // 3
    assert moves[["thread", "instructions", "cpu", "tsc"]].to_numpy().tolist() == [
        [101, 0, 3, 100_000],
        [101, third, 5, 200_000],
        [101, 2 * third, 3, 300_000],
        [102, 0, 3, 200_000],
    ]
    calls = events.query("thread == 101 and kind == 'hardware disabled tracing'")
    assert calls.instructions.tolist() == SYSTEM_CALLS
    assert [thread["continuousExecutions"] for thread in stats(tmp_path)] == [3, 1]


def test_a_kernel_has_a_thread_for_each_cpu(tmp_path):
    counts = {thread["tid"]: thread["instructionCount"] for thread in stats(kernel(tmp_path))}
    assert counts == {4: len(STEPS), 6: 900}
    moved = synthesis.kernel(tmp_path, {0: Packets().visit(STEPS)}, loadAddress=0x200000)
    assert addresses(moved) == [ADDRESSES]


def test_errors_are_counted_and_decoding_goes_on(tmp_path):
    bundle = with_errors(tmp_path)
    errors = pt.load(bundle).events().query("message != ''")
    assert errors[["thread", "kind"]].to_numpy().tolist() == [
        [1, "error"],
        [2, "fatal error"],
        [3, "fatal error"],
        [4, "error"],
    ]
    assert "at 0xdead0000" in errors.message.iloc[0] and "loops for ever" in errors.message.iloc[1]
    assert all(counts >= ADDRESSES for counts in addresses(bundle))


def test_several_processes(tmp_path):
    def add_process(document):
        first = document["processes"][0]
        document["processes"].append({**first, "pid": 200, "threads": [first["threads"].pop()]})

    bundle = synthesis.edit(two_threads(tmp_path), add_process)
    assert addresses(bundle) == [ADDRESSES, ADDRESSES]


def test_a_loop_that_lldb_cuts_short_is_said(tmp_path):
    turns = [index for index, step in enumerate(STEPS) if step[2:] == ("branch", "fill")]
    bundle = synthesis.per_thread(tmp_path, {1: Packets().visit(STEPS, 0, turns[6], turns[5])})
    assert (
        "off by a few instructions at the end of 1 PSB block"
        in memprof("pt", "info", bundle).stderr
    )


@pytest.mark.parametrize("each_libipt", ["installed"], indirect=True)
def test_info_leaves_pandas_alone(tmp_path):
    script = "import sys, memprof.cli.main as m; sys.exit(m.main() or 'pandas' in sys.modules)"
    command = [sys.executable, "-c", script, "pt", "info", two_threads(tmp_path)]
    done = subprocess.run(command, capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")


@pytest.mark.parametrize("each_libipt", ["installed"], indirect=True)
def test_libipt_has_the_stack_that_its_2_2_takes_in_an_endless_loop(tmp_path, save):
    """Whatever libipt is installed, each decoder first recurses as that release does."""
    source = "int down(int n) { volatile char frame[256]; return frame[0] = n ? down(n - 1) : 0; }"
    call(tool("gcc"), "-shared", "-fPIC", save(source, "down.c"), "-o", tmp_path / "down.so")
    recursing = f"""
import ctypes
from memprof.traces.pt.libipt import Decoder
down, enter = ctypes.CDLL({str(tmp_path / "down.so")!r}).down, Decoder.__enter__
Decoder.__enter__ = lambda self: (self._PREFIX == "qry" or down(65535), enter(self))[1]
"""
    bundle = synthesis.per_thread(tmp_path, {1: Packets().psb().enable(HANG).raw(b"\x06\x06")})
    process = start("pt", "info", bundle, before=recursing)
    assert "Number of fatal errors: 1" in process.communicate()[0] and process.returncode == 0
