"""`memprof xray account` on recorded logs, against llvm-xray-22's saved and live output."""

import csv
import gzip
import itertools
import subprocess
import sys

import pytest

from tests.support.cli import memprof, refusal
from tests.support.toolchain import call, tool
from tests.traces import xray_recording as recording
from tests.traces.xray_recording import BINARY, FIXTURES, llvm_account, llvm_account_in_time_order

LOG = FIXTURES / "calls-fdr.xray"
SORT_KEYS = ("funcid", "count", "min", "med", "90p", "99p", "max", "sum")


def account(log, *options):
    return memprof("xray", "account", log, *options).text


def rows(*options, log=LOG, instr_map=BINARY):
    return list(csv.DictReader(account(log, "-m", instr_map, "-f", "csv", *options).splitlines()))


@pytest.fixture(scope="module")
def binary(tmp_path_factory):
    return recording.build(tmp_path_factory.mktemp("xray") / "workload", "-g")


@pytest.mark.parametrize("mode", recording.MODES)
@pytest.mark.parametrize("scenario", recording.SCENARIOS)
def test_equals_the_saved_tables(mode, scenario):
    log = FIXTURES / f"{scenario}-{mode}.xray"
    options = "--instr_map", BINARY, "-deduce-sibling-calls"
    assert account(log, *options) == log.with_suffix(".txt").read_text()
    assert account(log, *options, "-format=csv") == log.with_suffix(".csv").read_text()


@pytest.mark.parametrize("mode", recording.MODES)
@pytest.mark.parametrize("scenario", ["calls", "exceptions", "events"])
def test_equals_llvm_xray_under_each_way_of_accounting(binary, tmp_path, mode, scenario):
    log = recording.record(binary, tmp_path / "log", mode, scenario, rounds=40, buffer_size=4096)
    for unwinding, recursion in itertools.product(["-k", "-d"], ["false", "true"]):
        options = "-m", binary, "-format=csv", unwinding, f"-recursive-calls-only={recursion}"
        assert account(log, *options) == llvm_account(log, *options)


@pytest.mark.parametrize("mode", recording.MODES)
def test_threads_equal_llvm_xray_in_time_order(binary, tmp_path, mode):
    log = recording.record(binary, tmp_path / "log", mode, "threads", 400, buffer_size=1 << 17)
    assert account(log, "-m", binary, "-f=csv") == llvm_account_in_time_order(
        log, "-m", binary, "-f=csv"
    )


@pytest.mark.parametrize("release", [14, 19])
def test_logs_of_older_compilers(tmp_path, release):
    binary = recording.build(tmp_path / "workload", "-g", release=release)
    for mode in recording.MODES:
        log = recording.record(binary, tmp_path / "log", mode, "calls")
        assert account(log, "-m", binary) == llvm_account(log, "-m", binary)


@pytest.mark.parametrize("flags", ["-g0", "-gmlt -no-pie", "-g -O0", "-s"])
def test_names_and_places_equal_llvm_xray(tmp_path, flags):
    binary = recording.build(tmp_path / "workload", *flags.split())
    log = recording.record(binary, tmp_path / "log", "basic", "calls")
    assert account(log, "-m", binary) == llvm_account(log, "-m", binary)


def test_names_come_from_a_separate_debug_file(tmp_path):
    objcopy = tool("llvm-objcopy", 22)
    call(objcopy, "--only-keep-debug", BINARY, tmp_path / "debug")
    call(objcopy, "--strip-all", f"--add-gnu-debuglink={tmp_path}/debug", BINARY, tmp_path / "bare")
    assert rows(instr_map=tmp_path / "bare") == rows()


@pytest.mark.parametrize(
    "instr_map", [[], ["-m", FIXTURES / "workload.yaml"]], ids=["none", "yaml"]
)
def test_without_a_binary_equals_llvm_xray(instr_map):
    assert account(LOG, *instr_map) == llvm_account(LOG, *instr_map)


@pytest.mark.parametrize("order", ["asc", "dsc"])
@pytest.mark.parametrize("key", SORT_KEYS)
def test_sorts_with_ties_by_function_id(key, order):
    column = list(rows()[0])[SORT_KEYS.index(key)]
    sign = 1 if order == "asc" else -1
    expected = sorted(rows(), key=lambda row: (sign * float(row[column]), int(row["funcid"])))
    assert rows(f"-sort={key}", f"-sortorder={order}") == expected


def test_sorts_by_name():
    names = [row["function"] for row in rows()]
    assert [row["function"] for row in rows("-sort=func")] == sorted(names) != names


@pytest.mark.parametrize("top", [-1, 0, 3, 99])
def test_top_equals_llvm_xray(top):
    options = "-m", BINARY, "-sort=sum", "-sortorder=dsc", f"-top={top}"
    assert account(LOG, *options) == llvm_account(LOG, *options)


def test_every_spelling_of_the_flags():
    expected = account(
        LOG, "--instr_map", BINARY, "--sort", "sum", "--sortorder", "dsc", "--top", 2
    )
    assert expected.count("\n") == 4
    assert (
        account(LOG, f"-instr_map={BINARY}", "-sort", "sum", "--sortorder=dsc", "-top=2")
        == expected
    )
    assert account(LOG, f"-m={BINARY}", "-s=sum", "-r", "dsc", "-p", 2) == expected
    log = FIXTURES / "exceptions-basic.xray"
    assert account(log, "--deduce-sibling-calls=1") == account(log, "-d")
    assert "-deduce-sibling-calls" in refusal("xray", "account", log, "-deduce-sibling-calls=false")


def test_output_file_and_compressed_input(tmp_path):
    (tmp_path / "log.gz").write_bytes(gzip.compress(LOG.read_bytes()))
    assert account(tmp_path / "log.gz", "-o", tmp_path / "out") == ""
    assert (tmp_path / "out").read_text() == account(LOG, "-o", "-")


def test_a_name_stays_text(tmp_path):
    odd = tmp_path / "odd"
    odd.write_bytes(BINARY.read_bytes().replace(b"_Z4spini\0", b'a"b,\x1b\xff\nc\0'))
    assert rows(instr_map=odd)[0]["function"] == r'a"b,\x1b\udcff\nc'


def test_a_map_of_another_program_is_doubted(tmp_path):
    (tmp_path / "map").write_text("- { id: 1, address: 0x10, function: 0x10 }\n")
    result = memprof("xray", "account", LOG, "-m", tmp_path / "map")
    assert "<invalid>:0:0: @(10)\n" in result.text and "(unknown): #2\n" in result.text
    assert "lacks 6 functions of the log; if it is another build" in result.stderr


def test_reads_a_pipe_and_leaves_pandas_alone():
    script = "import sys, memprof.cli.main as m; sys.exit(m.main() or 'pandas' in sys.modules)"
    command = [sys.executable, "-c", script, "xray", "account", "-", "-m", BINARY]
    done = subprocess.run(command, input=LOG.read_bytes(), capture_output=True)
    assert (done.returncode, done.stdout) == (0, LOG.with_suffix(".txt").read_bytes())
