"""What needs no browser: refusals, and finding source."""

import os
import shutil

import pytest

from memprof.report.sources import excerpts
from tests.report.profiles import BASE, SHOP
from tests.support.cli import memprof, refusal
from tests.support.toolchain import INPUTS

COMMANDS = [("report",), ("export", "--format", "csv")]


def quoted(file, line, *folders):
    return excerpts([{"file": str(file), "line": line, "group": 0}], list(map(str, folders))).get(0)


@pytest.mark.parametrize("command", COMMANDS)
def test_an_input_is_never_replaced(tmp_path, command):
    profile = shutil.copy(BASE, tmp_path)
    assert "is an input too" in refusal(*command, profile, "-o", profile)
    assert (tmp_path / BASE.name).read_bytes() == BASE.read_bytes()


@pytest.mark.parametrize("command", COMMANDS)
def test_a_refusal_writes_nothing(tmp_path, command):
    assert "cannot write" in refusal(*command, BASE, "-o", tmp_path / "no/out")
    assert "cannot write" in refusal(*command, BASE, "-o", tmp_path)
    assert "absent" in refusal(*command, tmp_path / "absent", "-o", tmp_path / "out")
    assert not list(tmp_path.iterdir())


def test_bad_options(tmp_path):
    assert "no folder" in refusal("report", BASE, "--source-dir", tmp_path / "no", "-o", "-")
    assert "regular expression" in refusal("report", BASE, "--hide", "(", "-o", "-")


def test_the_page_is_reproducible_and_holds_the_licence():
    page = memprof("report", *SHOP, "-o", "-").text
    assert page == memprof("report", *SHOP, "-o", "-").text
    assert "Mike Bostock\n\nPermission to use" in page


def test_no_source_quotes_none(report, monkeypatch):
    monkeypatch.chdir(INPUTS)
    sources = "async () => (await unpack('data')).sources"
    assert report(*SHOP).evaluate(sources)
    assert report(*SHOP, "--no-source").evaluate(sources) is None


def test_source_is_found_by_the_longest_end_of_its_path(tmp_path):
    (tmp_path / "lib").mkdir()
    (tmp_path / "a.c").write_text("outer\n")
    (tmp_path / "lib/a.c").write_bytes(b"\xef\xbb\xbfone\r\n\x0ctwo \xff\r\n")
    expected = {"path": "lib/a.c", "line": 2, "first": 1, "lines": ["one", "\x0ctwo \ufffd"]}
    assert quoted("/build/lib/a.c", 2, tmp_path) == expected
    assert quoted(tmp_path / "a.c", 1)["lines"] == ["outer"]
    assert quoted(tmp_path / "a.c", 2) is None


def test_only_regular_source_files_are_quoted(tmp_path):
    (tmp_path / "notes.txt").write_text("private\n")
    os.mkfifo(tmp_path / "pipe.c")
    for name in ("notes.txt", "pipe.c", "absent.c", "nul\0.c"):
        assert quoted(tmp_path / name, 1) is None
