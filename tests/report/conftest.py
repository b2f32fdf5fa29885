import shutil
import sys
from pathlib import Path
from typing import NamedTuple

import pytest

from tests.report.browser import READY, VIEWPORT, chromium
from tests.support.cli import memprof
from tests.support.toolchain import build, call, record, tool

HISTOGRAM_FLAGS = ("-mllvm", "-memprof-histogram")


class Build(NamedTuple):
    source: Path
    binary: Path
    raw: Path

    @property
    def words(self):
        return (self.raw, "-b", self.binary)


def _built(folder, preamble):
    source = folder / "templates.cpp"
    source.write_text(preamble + Path(__file__).with_name(source.name).read_text())
    binary = build(source, folder / "templates", "-std=c++17", *HISTOGRAM_FLAGS)
    return Build(source, binary, record(binary, folder / "run.raw"))


@pytest.fixture(scope="package")
def templates(tmp_path_factory):
    return _built(tmp_path_factory.mktemp("old"), "")


@pytest.fixture(scope="package")
def next_templates(tmp_path_factory):
    """From another folder, with every line three further down."""
    return _built(tmp_path_factory.mktemp("new"), "#define NEXT\n\n\n")


@pytest.fixture(scope="package")
def odd_layouts(tmp_path_factory):
    folder, source = tmp_path_factory.mktemp("layouts"), Path(__file__).with_name("layouts.cpp")
    binary = build(source, folder / "layouts", "-g", *HISTOGRAM_FLAGS)
    return Build(source, binary, record(binary, folder / "run.raw"))


class Phases(NamedTuple):
    sound: Path
    leaking: Path


@pytest.fixture(scope="package")
def phases(tmp_path_factory):
    """Two recordings of a plain build of phases.cpp, with holders."""
    folder = tmp_path_factory.mktemp("phases")
    call(tool("g++"), "-g", "-O0", Path(__file__).with_name("phases.cpp"), "-o", folder / "phases")
    shutil.copy(folder / "phases", folder / "helper")
    profiles = Phases(folder / "sound.parquet", folder / "leaking.parquet")
    for profile, arguments in zip(profiles, ((), ("lose",)), strict=True):
        run = (sys.executable, "-m", "memprof", "run", "--holders", "-o", profile)
        call(*run, "--", "./phases", *arguments, cwd=folder)
    return profiles


@pytest.fixture(scope="package")
def browser():
    with chromium() as launched:
        yield launched.new_context(viewport=VIEWPORT)


@pytest.fixture
def report(browser, tmp_path):
    """Writes a report and opens it. Any console message or request then fails the test."""
    path, faults = tmp_path / "report.html", []
    page = browser.new_page()
    page.set_default_timeout(20_000)
    page.on("console", lambda message: faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(error.stack))
    page.on("request", lambda r: r.url.startswith(path.as_uri()) or faults.append(r.url))

    def open_report(*words, at="", ready=READY):
        page.stderr = memprof("report", *words, "-o", path).stderr
        if page.url != "about:blank":
            page.goto("about:blank")  # or a second report would only change the fragment
        page.goto(f"{path.as_uri()}#{at}")
        page.wait_for_selector(ready)
        return page

    yield open_report
    if page.url != "about:blank":
        page.evaluate("localStorage.clear()")  # of the theme
    page.close()
    assert not faults
