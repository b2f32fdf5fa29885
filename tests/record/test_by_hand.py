"""The raw file that a program built with `memprof flags` writes when it is started by hand."""

import re
import signal
import subprocess

import pytest

from memprof.schemas.releases import NEWEST_TESTED, RELEASES
from tests.live import conftest as live
from tests.record.instrumented import access_counts, alone, assert_counts_as_named, instrumented
from tests.record.recording import BASICS, endings, figures, record
from tests.support.cli import memprof, refusal
from tests.support.profiles import masked
from tests.support.toolchain import call, tool


@pytest.fixture(scope="module")
def known(tmp_path_factory):
    return instrumented(tmp_path_factory.mktemp("known"), "known.c")


def llvm_show(raw, binary, release=22):
    return call(
        tool("llvm-profdata", release), "show", "--memory", raw, "--profiled-binary", binary
    )


@pytest.mark.parametrize("options", [(), ("--fields",)], ids=["plain", "fields"])
@pytest.mark.parametrize("release", live.RELEASES)
def test_the_llvm_profdata_of_its_clang_reads_it(tmp_path, release, options):
    fixed = ["-no-pie"] * (release < 17)
    binary = instrumented(tmp_path, "accesses.c", *fixed, options=options, release=release)
    (raw,) = alone(tmp_path / "heaps", binary).iterdir()
    assert re.fullmatch(r"memprof\.profraw\.\d+", raw.name)
    assert raw.read_bytes()[8] == RELEASES[release].writes
    assert_counts_as_named(raw, binary)
    assert memprof("top", raw, "-b", binary).stderr == ""
    reader = min(release, NEWEST_TESTED)
    if release == 14:  # it prints only a summary
        assert b"NumMIBInfo: 13" in call(tool("llvm-profdata", 14), "show", "--memory", raw)
        return
    text = llvm_show(raw, binary, reader)
    counts = sorted(map(int, re.findall(rb" TotalAccessCount: (\d+)", text)))
    assert counts == sorted(access_counts(raw, binary).values())
    assert masked(memprof("show", raw, "-b", binary, "--llvm", reader).stdout) == masked(text)
    if options and release >= 19:  # version 5 rounds a large count
        assert re.search(rb"AccessHistogramValues: 1 0 100000\n", text)


def test_llvms_fields_are_those_of_the_recording_inside(known, tmp_path):
    (raw,) = alone(tmp_path / "heaps", known, "neighbours").iterdir()
    memprof("merge", raw, "-o", tmp_path / "merged.raw")

    def fields(path):
        pattern = rb" ((?:Total|Min|Max|Num)\w+|AllocCount): (\d+)"
        return sorted(re.findall(pattern, llvm_show(path, known).partition(b"Records:")[2]))

    assert len(fields(raw)) > 50 and fields(raw) == fields(tmp_path / "merged.raw")


def test_it_has_the_peak_and_large_live_blocks(known, tmp_path):
    assert figures(alone(tmp_path / "heaps", known), [known]) == BASICS


def test_with_the_preloaded_library_there_are_both_files(probe, known, tmp_path):
    raw, recording = sorted(record(probe, tmp_path, known).iterdir())
    assert recording.name == f"{raw.name}.probe" and figures(tmp_path, [known]) == BASICS
    assert llvm_show(raw, known).count(b" TotalSize: 300000\n") == 1


def test_each_dump_replaces_the_one_before(known, tmp_path):
    (raw,) = alone(tmp_path / "heaps", known, "dumps").iterdir()
    found = figures(raw, [known])
    assert (found["large_kept"], found["late"]) == (BASICS["large_kept"], (3, 30, 0, 30, 0))


@pytest.mark.filterwarnings("ignore:.*has gone on since")
def test_a_dump_outlasts_a_kill(probe, tmp_path):
    binary = instrumented(tmp_path, "hazards.c")
    folder = alone(tmp_path / "heaps", binary, "dumped", status=-signal.SIGKILL)
    assert access_counts(folder, binary) == {"dumped_then_killed": 1}
    folder = record(probe, tmp_path / "preloaded", binary, "dumped", status=-signal.SIGKILL)
    assert access_counts(folder, binary) == {"dumped_then_killed": 1}
    assert "has gone on since" in memprof("top", folder).stderr


def test_dumps_to_standard_output_count_once(known, tmp_path, save):
    written = call(known, "dumps", env={"MEMPROF_OPTIONS": "log_path=stdout"}, cwd=tmp_path)
    assert not list(tmp_path.iterdir())
    found = figures(save(written), [known], ["alloc_count"])
    assert (found["large_kept"], found["late"]) == ((1,), (3,))


def test_each_child_writes_its_own_blocks(known, tmp_path):
    folder = alone(tmp_path / "heaps", known, "forks")
    assert len(list(folder.iterdir())) == 4
    assert figures(folder, [known])["in_child"] == (3, 600_000, 600_000, 600_000, 15)


@pytest.mark.parametrize(
    ("how", "status", "ending"),
    [
        ("_exit", 3, ("exit", 3)),
        ("no-exec", 6, ("exit", 6)),
        ("abort", -signal.SIGABRT, ("crash", signal.SIGABRT)),
        ("raise-again", -signal.SIGTERM, ("signal", signal.SIGTERM)),
    ],
)
def test_endings(known, tmp_path, how, status, ending):
    folder = alone(tmp_path / "heaps", known, "end", how, status=status)
    assert (figures(folder, [known]), endings(folder)) == (BASICS, [ending])


def test_the_directory_of_the_compilers_option_and_then_the_environments(tmp_path):
    binary = instrumented(tmp_path, "accesses.c", f"-fmemory-profile={tmp_path}/built-in")
    assert not list(alone(tmp_path / "first", binary).iterdir())
    alone(tmp_path / "second", binary, MEMPROF_OPTIONS="log_path=chosen")
    assert len([*tmp_path.glob("built-in/*"), *tmp_path.glob("second/chosen.*")]) == 2


def test_a_file_that_cannot_be_written_is_said_and_changes_no_status(known, tmp_path):
    with open("/dev/full", "wb") as full:
        environment = {"MEMPROF_OPTIONS": "log_path=stdout"}
        done = subprocess.run(known, env=environment, stdout=full, stderr=subprocess.PIPE)
    assert done.returncode == 0 and b"cannot write the profile to stdout" in done.stderr


def test_a_limit_on_file_size_kills_nothing(known, tmp_path):
    done = subprocess.run(
        ["sh", "-c", f"ulimit -f 1000; {known}"], cwd=tmp_path, capture_output=True
    )
    assert (done.returncode, done.stderr) == (0, b"")
    done = subprocess.run(["sh", "-c", f"ulimit -f 8; {known}"], cwd=tmp_path, capture_output=True)
    assert done.returncode == 0 and b"memprof: " in done.stderr


def test_damage_to_the_recording_inside_is_said(known, tmp_path, save):
    (raw,) = alone(tmp_path / "heaps", known).iterdir()
    data = bytearray(raw.read_bytes())
    size_at = data.index(b"\x81mpprobe") + 9 * 8
    data[size_at : size_at + 8] = (1 << 40).to_bytes(8, "little")
    assert "the recording is damaged" in refusal("top", save(bytes(data)))
