"""The recorder's source under strict compilers, and its cache."""

import os

import pytest

from memprof.record.recorder.build import (
    COMPILE_FLAGS,
    SOURCES,
    built_recorder,
    link_flags,
    recorder_sources,
)
from tests.record.recording import BASICS, figures, record
from tests.support.cli import memprof, refusal
from tests.support.toolchain import call, tool

C_FILES = [SOURCES / name for name in recorder_sources()]
FLAGS = (*COMPILE_FLAGS, f"-I{SOURCES}")


@pytest.mark.parametrize("compiler", ["gcc", "clang-14", "clang-22"])
def test_it_compiles_with_no_warning_and_works(compiler, known, tmp_path):
    library, strict = tmp_path / "probe.so", ("-Wall", "-Wextra", "-Werror")
    call(tool(compiler), *FLAGS, *strict, *C_FILES, *link_flags(), "-o", library)
    assert figures(record(library, tmp_path / "heaps", known), [known]) == BASICS


def test_clang_tidy():
    assert not call(tool("clang-tidy", 22), "--quiet", *sorted(SOURCES.rglob("*.c")), "--", *FLAGS)


def test_the_command_writes_the_cached_library(probe, tmp_path, monkeypatch):
    monkeypatch.setenv("CC", "false")
    memprof("probe", "-o", tmp_path / "probe.so")
    assert (tmp_path / "probe.so").read_bytes() == probe.read_bytes()
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    assert "cannot build the recorder" in refusal("probe", "-o", tmp_path / "other.so")


def test_a_damaged_library_is_built_again(probe, tmp_path, monkeypatch):
    cached = tmp_path / probe.relative_to(os.environ["XDG_CACHE_HOME"])
    cached.parent.mkdir(parents=True)
    cached.write_bytes(probe.read_bytes()[:5000])
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    assert built_recorder(tmp_path) == cached and cached.read_bytes() == probe.read_bytes()


def test_a_cache_that_cannot_be_written(probe, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", os.devnull)
    assert built_recorder(tmp_path).read_bytes() == probe.read_bytes()
