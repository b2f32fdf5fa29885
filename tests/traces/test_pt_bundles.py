"""Bundles as people save them, and bundles that are wrong."""

import os
from functools import reduce
from operator import getitem

import pytest

from memprof.symbols.elf.file import ElfFile
from memprof.traces.pt import libipt
from tests.support.cli import memprof, refusal
from tests.traces import pt_synthesis as synthesis
from tests.traces.lldb import need_libipt, our_info
from tests.traces.pt_synthesis import Packets, run, switch

MODULE = "processes", 0, "modules", 0
TRACE = bytes(Packets().visit(run(), 0, 500))
DAMAGED_PSB = TRACE[:16] + b"\2\xff"  # libipt 2.0 reads ahead, and loses 3 instructions before it


@pytest.fixture
def bundle(tmp_path):
    need_libipt()
    return synthesis.migration(tmp_path)


def put(bundle, place, value):
    *parents, key = place
    return synthesis.edit(
        bundle, lambda root: reduce(getitem, parents, root).__setitem__(key, value)
    )


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be"])
def test_saved_by_a_windows_editor(bundle, encoding):
    expected = our_info(bundle)
    bundle.write_bytes(bundle.read_text().replace("\n", "\r\n").encode(encoding))
    assert our_info(bundle) == expected


def test_other_ways_to_say_the_same(bundle, monkeypatch):
    expected = our_info(bundle)
    build_id = ElfFile(synthesis.PROGRAM).build_id
    module = {"systemPath": str(synthesis.PROGRAM), "loadAddress": "2097152"}
    put(bundle, MODULE, module | {"uuid": build_id.hex("-", 4).upper()})
    assert our_info(bundle.parent) == expected
    monkeypatch.chdir(bundle.parent)
    assert our_info("trace.json") == expected


@pytest.mark.parametrize(
    ("place", "value", "cause"),
    [
        (["type"], "ctf", 'type must be "intel-pt", not "ctf"'),
        (["cpuInfo"], None, "cpuInfo is missing"),
        (["cpuInfo", "model"], "85", 'cpuInfo.model must be an integer from 0 to 255, not "85"'),
        (["cpuInfo", "family"], True, "cpuInfo.family must be an integer"),
        (["cpuInfo", "vendor"], "AuthenticAMD", "cpuInfo.vendor must be"),
        (["processes"], {}, "processes must be a list, not an object"),
        (["processes", 0, "threads", 0, "tid"], -1, "processes[0].threads[0].tid must be"),
        (["processes", 0, "threads", 0, "iptTrace"], "cpu3.trace", "must be left out"),
        ([*MODULE, "loadAddress"], "0x1" + "0" * 16, "loadAddress must be a 64-bit number"),
        ([*MODULE, "file"], "gone", "modules[0].file: "),
        ([*MODULE, "file"], "a\0b", "file must be a path"),
        ([*MODULE, "file"], "cpu3.trace", "cpu3.trace: not an ELF file"),
        ([*MODULE, "uuid"], "00112233", "but the bundle's uuid is 00112233"),
        ([*MODULE, "uuid"], "xyz", "uuid must be a build id"),
        (["cpus", 1, "iptTrace"], "gone", "gone: cannot read it: No such file"),
        (["cpus", 1, "iptTrace"], ".", "must be the path of a regular file"),
        (["cpus", 1, "id"], 3, "cpus[1].id repeats CPU 3"),
        (["cpus", 0, "contextSwitchTrace"], "program", "is not one of perf_event's"),
        (["cpus"], None, 'must have a thread with an "iptTrace"'),
        (["tscPerfZeroConversion"], None, "tscPerfZeroConversion is missing"),
        (["tscPerfZeroConversion", "timeMult"], 0, "timeMult must not be 0"),
        (["kernel"], {"file": "program"}, 'processes must be empty in a bundle with a "kernel"'),
    ],
)
def test_wrong_field(bundle, place, value, cause):
    assert cause in refusal("pt", "info", put(bundle, place, value))


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("trace.json", b"", "the file is empty"),
        ("trace.json", b'{"type": "intel', "not valid JSON: Unterminated string"),
        ("trace.json", TRACE, "not valid JSON"),
        ("trace.json", b"[" * 1_000_000, "not valid JSON"),
        ("trace.json", b"[]", "the document must be an object, not a list"),
        ("cpu3.switches", switch("in", 1, 10)[:-1], "record at byte 0 is cut short"),
        ("cpu3.switches", bytes(32), "(type 0, 0 bytes)"),
        ("cpu3.switches", switch("in", 1, 10) + switch("out", 1, 8), "byte 32 is earlier"),
        ("cpu3.trace", TRACE, "a PSB has no time stamp"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_file(bundle, name, data, cause):
    (bundle.parent / name).write_bytes(data)
    line = refusal("pt", "info", bundle)
    assert f"{name}: " in line and cause in line


def test_a_pipe_in_place_of_a_trace_does_not_block(bundle):
    os.mkfifo(bundle.parent / "pipe")
    assert "regular file" in refusal("pt", "info", put(bundle, ["cpus", 0, "iptTrace"], "pipe"))


@pytest.mark.parametrize(
    ("trace", "place", "value", "warning", "instructions"),
    [
        (b"", ["type"], "intel-pt", "no PSB packet", 0),
        (b"text" * 50, ["type"], "intel-pt", "no PSB packet", 0),
        (TRACE[40:] + TRACE, ["type"], "intel-pt", "what precedes the first PSB in 1 trace", 500),
        (TRACE + DAMAGED_PSB + TRACE, ["type"], "intel-pt", "is damaged", 497),
        (TRACE, ["cpuInfo", "vendor"], "unknown", "does not know this CPU", 500),
        (TRACE, ["processes", 0, "threads", 1], {"tid": 2}, "1 thread with no iptTrace", 500),
    ],
    ids=["empty", "foreign", "wrapped", "damaged", "cpu", "untraced"],
)
def test_what_is_left_out_is_said(
    tmp_path, each_libipt, trace, place, value, warning, instructions
):
    if instructions == 497 and each_libipt > (2, 0):
        instructions = 500
    bundle = put(synthesis.per_thread(tmp_path, {1: trace, 2: TRACE}), place, value)
    result = memprof("pt", "info", bundle, "--json")
    assert warning in result.stderr and result.stderr.count("\n") == 1
    assert result.json()[0]["threadStats"]["instructionCount"] == instructions


def test_without_libipt_says_what_to_install(tmp_path, monkeypatch):
    monkeypatch.setattr(libipt, "LIBRARY", "libipt-absent.so.2")
    libipt.library.cache_clear()
    assert "apt install libipt2" in refusal("pt", "info", synthesis.migration(tmp_path))
