"""The examples of the pages about indexes, from the first run to the cold operator new."""

from tests.project.test_docs import DOCS, assert_session
from tests.support.toolchain import INPUTS, tool


def test_the_page_runs(tmp_path, monkeypatch):
    (tmp_path / "inputs").symlink_to(INPUTS)
    monkeypatch.chdir(tmp_path)
    tool("ld.lld", 22)
    assert_session(DOCS / "hints.md", **{"clang++": tool("clang++", 22)})


def test_the_page_about_llvm_profdata_runs(tmp_path, monkeypatch):
    (tmp_path / "inputs").symlink_to(INPUTS)
    monkeypatch.chdir(tmp_path)
    assert_session(DOCS / "llvm-profdata.md")
