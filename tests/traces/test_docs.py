"""The examples in docs/xray.md and docs/intel-pt.md give what the pages show."""

import doctest
import re
import shlex

import pytest

from memprof.traces import pt, xray
from tests.support.cli import memprof
from tests.support.toolchain import ROOT
from tests.traces import pt_synthesis
from tests.traces.lldb import need_libipt
from tests.traces.xray_recording import FIXTURES


@pytest.fixture(params=["xray.md", "intel-pt.md"])
def page(request, monkeypatch):
    if request.param == "intel-pt.md":
        need_libipt()
    monkeypatch.chdir(ROOT)
    return ROOT / "docs" / request.param


def test_commands(page):
    examples = re.findall(r"```console\n\$ memprof (.*?)\n(.*?)```", page.read_text(), re.DOTALL)
    assert examples
    for command, shown in examples:
        pattern = re.escape(shown).replace(re.escape("..."), ".*")
        assert re.fullmatch(pattern, memprof(*shlex.split(command)).text, re.DOTALL)


def test_python(page):
    failed, attempted = doctest.testfile(str(page), module_relative=False)
    assert attempted and not failed


def test_every_column_is_described(page):
    if page.name == "xray.md":
        log = xray.load(FIXTURES / "calls-fdr.xray")
        frames = log.calls(), log.functions(), log.threads(), log.cpus()
    else:
        trace = pt.load(pt_synthesis.EXAMPLE)
        frames = trace.events(), trace.functions()
    described = set(re.findall(r"`(\w+)`", page.read_text()))
    assert {column for frame in frames for column in frame} <= described


def test_the_example_bundle_is_what_the_tests_make(tmp_path):
    pt_synthesis.migration(tmp_path)
    made = {path.name: path.read_bytes() for path in tmp_path.iterdir()}
    assert made == {path.name: path.read_bytes() for path in pt_synthesis.EXAMPLE.iterdir()}
