"""Damaged looks at the pages, in a recording and in a merged file, are refused or read."""

import os
import subprocess

import pytest

from memprof.record.recorder.build import built_recorder
from tests.support.cli import memprof
from tests.support.fuzz import fuzz
from tests.support.toolchain import tool


@pytest.fixture(scope="module")
def recordings(tmp_path_factory):
    """Those of a shell and of the program that it starts, which have different names."""
    folder = tmp_path_factory.mktemp("looks")
    tool("cc")
    variables = {"LD_PRELOAD": str(built_recorder(folder)), "MEMPROF_OPTIONS": "log_path=heap"}
    command = ["sh", "-c", "sort /dev/null; :"]
    subprocess.run(command, cwd=folder, env=os.environ | variables, check=True, timeout=60)
    return sorted(folder.glob("heap.*[0-9]"))


def answers_or_refuses(path):
    def parse(data):
        path.write_bytes(data)
        for words in (["rss"], ["top", "--by", "process"]):
            result = memprof(*words, path, status=None)
            assert result.status in (0, 2) and "out of memory" not in result.stderr

    return parse


def test_a_recording(recordings, tmp_path):
    def looks(data):
        names = data.rindex(b"/libc.so")  # of the resident files, which end a look
        return [(max(names - 2000, 0), names)]

    sample = recordings[0].with_name(f"{recordings[0].name}.probe").read_bytes()
    fuzz([sample], answers_or_refuses(tmp_path / "recording"), looks)


def test_a_merged_file(recordings, tmp_path):
    sample = memprof("merge", *recordings, "--format", "raw", "-o", "-").stdout
    assert b'"residency":{' in sample and b'"shares":{' in sample

    def looks(data):
        return [(at := data.index(key), at + 600) for key in (b'"shares"', b'"residency"')]

    fuzz([sample], answers_or_refuses(tmp_path / "merged"), looks)
