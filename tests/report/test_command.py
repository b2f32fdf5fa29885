"""What needs no browser: refusals, and the page as a file."""

import shutil

import pytest

from tests.report.profiles import BASE, SHOP
from tests.support.cli import memprof, refusal
from tests.support.toolchain import INPUTS

COMMANDS = [("report",), ("export", "--format", "csv")]


@pytest.mark.parametrize("command", COMMANDS)
def test_an_input_is_never_replaced(tmp_path, command):
    profile = shutil.copy(BASE, tmp_path)
    assert "is also an input" in refusal(*command, profile, "-o", profile)
    assert (tmp_path / BASE.name).read_bytes() == BASE.read_bytes()


@pytest.mark.parametrize("command", COMMANDS)
def test_a_refusal_writes_nothing(tmp_path, command):
    assert "cannot write" in refusal(*command, BASE, "-o", tmp_path / "no/out")
    assert "cannot write" in refusal(*command, BASE, "-o", tmp_path)
    assert "absent" in refusal(*command, tmp_path / "absent", "-o", tmp_path / "out")
    assert not list(tmp_path.iterdir())


def test_a_quoted_source_is_never_replaced(tmp_path):
    source = shutil.copy(INPUTS / "src/shop.cpp", tmp_path)
    assert "is also an input" in refusal("report", BASE, "--source-dir", tmp_path, "-o", source)


def test_bad_options(tmp_path):
    assert "not a directory" in refusal("report", BASE, "--source-dir", tmp_path / "no", "-o", "-")
    assert "regular expression" in refusal("report", BASE, "--hide", "(", "-o", "-")


def test_the_page_is_reproducible_and_holds_the_licence():
    page = memprof("report", *SHOP, "-o", "-").text
    assert page == memprof("report", *SHOP, "-o", "-").text
    assert "Mike Bostock\n\nPermission to use" in page
