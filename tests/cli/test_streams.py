"""No verdict or file is lost to a standard stream that is closed, full or no longer read."""

import json
import os
import select
import time

import pytest

from tests.cli.shell import errors, shell, start
from tests.support.cli import memprof
from tests.support.profiles import BASIC, RUNS, SHOP, TOUR
from tests.support.toolchain import INPUTS, build

NOISY = INPUTS / "v5/basic.raw"  # gives warnings
FAILING_CHECK = ("check", NOISY, "--llvm", "15")


@pytest.fixture
def unread():
    """A pipe whose reader has left."""
    reader, writer = os.pipe()
    os.close(reader)
    yield writer
    os.close(writer)


def test_a_failed_check_with_no_reader_fails_and_writes_its_files(tmp_path, unread):
    words = (*FAILING_CHECK, "--junit", tmp_path / "j.xml", "--markdown", tmp_path / "m.md")
    assert start(*words, stdout=unread, stderr=unread).wait() == 1
    assert "<failure" in (tmp_path / "j.xml").read_text() and (tmp_path / "m.md").read_text()


def test_bad_input_with_no_reader_is_still_an_error(unread):
    assert start("top", "nowhere.raw", stdout=unread, stderr=unread).wait() == 2


def test_a_merge_is_saved_though_nobody_reads_its_warnings(tmp_path, unread):
    assert start("merge", NOISY, "-o", tmp_path / "out", stderr=unread).wait() == 0
    assert (tmp_path / "out").read_bytes() == memprof("merge", NOISY, "-o", "-").stdout


@pytest.mark.parametrize("words", [["show", BASIC, "-b", TOUR], ["top", BASIC], ["top", "--help"]])
def test_the_reader_of_a_listing_may_leave(words, unread):
    process = start(*words, stdout=unread)
    assert (errors(process.communicate()[1]), process.returncode) == ([], 0)


def test_the_reader_of_a_merge_may_not(unread):
    process = start("merge", BASIC, "-o", "-", stdout=unread)
    (line,) = errors(process.communicate()[1])
    assert "standard output: the reading end" in line and process.returncode == 2


def test_nor_the_reader_of_a_named_output(unread):
    process = start("top", BASIC, "-o", f"/dev/fd/{unread}", pass_fds=[unread])
    (line,) = errors(process.communicate()[1])
    assert "the reading end of the pipe was closed" in line and process.returncode == 2


@pytest.mark.parametrize("redirection", ["2>&-", "2>/dev/full", "<&- 2>&-"])
def test_json_stays_json_without_stderr(tmp_path, redirection):
    done = shell(f'memprof top "$P" --json {redirection}', tmp_path, P=NOISY)
    assert done.returncode == 0
    assert json.loads(done.stdout) == memprof("top", NOISY, "--json").json()


@pytest.mark.parametrize("redirection, cause", [(">&-", "closed"), (">/dev/full", "No space")])
@pytest.mark.parametrize("words", ["--help", "top --help", 'check "$P"', 'merge "$P" -o -'])
def test_a_result_that_cannot_be_written_is_an_error(tmp_path, words, redirection, cause):
    done = shell(f"memprof {words} {redirection}", tmp_path, P=BASIC)
    (line,) = errors(done.stderr)
    assert "standard output: cannot write it" in line and cause in line
    assert done.returncode == 2


def test_a_verdict_outlives_a_closed_stdout(tmp_path):
    done = shell('memprof check "$P" --llvm 15 --junit - --markdown m.md >&-', tmp_path, P=BASIC)
    assert done.returncode == 1 and (tmp_path / "m.md").read_text()


def test_run_saves_without_stderr(tmp_path, save, unread):
    source = """
        #include <stdio.h>
        #include <stdlib.h>
        void *volatile block;
        int main(void) { block = malloc(4321); free(block); fputs("hello", stderr); return 3; }"""
    program = build(save(source, "app.c"), tmp_path / "app")
    assert shell("memprof run -o closed.parquet -- ./app 2>&-", tmp_path).returncode == 3
    words = ("run", "-o", tmp_path / "unread.parquet", "--", "sh", "-c", f"{program} 2>/dev/null")
    assert start(*words, stderr=unread).wait() == 3
    for name in ("closed.parquet", "unread.parquet"):
        rows = memprof("top", tmp_path / name, "--json").json()["rows"]
        assert [row["total_size"] for row in rows if row["name"] == "main"] == [4321]


@pytest.mark.parametrize(
    "output, redirection",
    [("/dev/stdout", ">> log"), ("link", ">> log"), ("/dev/fd/5", "5>> log >&5")],
)
def test_a_descriptor_is_added_to(tmp_path, output, redirection):
    (tmp_path / "log").write_text("earlier\n")
    (tmp_path / "link").symlink_to("/dev/stdout")
    shell(f'{{ memprof top "$P" -o {output}; echo later; }} {redirection}', tmp_path, P=BASIC)
    assert (tmp_path / "log").read_text() == f"earlier\n{memprof('top', BASIC).text}later\n"


def test_a_descriptor_keeps_its_place_in_the_file(tmp_path):
    shell('{ echo first; memprof top "$P" -o /dev/fd/5; echo later; } >log 5>&1', tmp_path, P=BASIC)
    assert (tmp_path / "log").read_text() == f"first\n{memprof('top', BASIC).text}later\n"


def test_a_slow_reader_of_a_non_blocking_pipe_gets_everything():
    words = ("show", RUNS[0], "-b", SHOP)
    reader, writer = os.pipe()
    os.set_blocking(writer, False)
    filler = os.write(writer, bytes(1 << 22))
    process = start(*words, stdout=writer)
    os.close(writer)
    select.select([process.stderr], [], [], 30)  # its warnings come just before the result
    time.sleep(0.5)
    with open(reader, "rb") as pipe:
        assert pipe.read()[filler:] == memprof(*words).stdout
    assert (errors(process.communicate()[1]), process.returncode) == ([], 0)
