"""Damaged raw files and snapshots, through the commands that go deepest."""

import zlib

import numpy as np
import pytest

from memprof.cli.session import OUT_OF_MEMORY
from memprof.formats.raw import reader
from memprof.formats.snapshot import parquet
from tests.support.cli import memprof
from tests.support.fuzz import fuzz
from tests.support.profiles import RUNS, SHOP, TOUR
from tests.support.toolchain import INPUTS


def through_the_commands(path, *binary):
    def parse(data):
        path.write_bytes(data)
        commands = (
            ("show", path, *binary),
            ("top", path, "--json", *binary),
            ("top", path, "--offsets"),
            ("merge", path, "-o", "-", "--keep-going", "--llvm", 16 + 6 * (len(data) % 2)),
            ("check", path, "--baseline", path),
        )
        words = commands[zlib.crc32(data) % len(commands)]
        result = memprof(*words, status=None)
        assert result.status in (0, 1, 2)
        assert OUT_OF_MEMORY not in result.stderr

    return parse


def test_raw(tmp_path):
    paths = [*INPUTS.glob("v[1235]/*.raw"), INPUTS / "v5-histogram/basic.raw", SHOP / "merged.raw"]
    samples = [path.read_bytes() for path in (*sorted(paths), RUNS[0])]
    fuzz(samples, through_the_commands(tmp_path / "damaged", "-b", TOUR.parent), examples=400)


def test_a_reader_that_asks_for_too_much_memory_is_caught(tmp_path, monkeypatch):
    monkeypatch.setattr(reader, "decode_dump", lambda *_: np.empty(8 << 30, np.uint8))
    with pytest.raises(AssertionError, match="out of memory"):
        fuzz([RUNS[0].read_bytes()], through_the_commands(tmp_path / "damaged"), examples=10)


def test_snapshot(tmp_path):
    histograms = memprof("merge", INPUTS / "v4/basic.raw", "--format", "snapshot", "-o", "-").stdout
    fuzz(
        [(SHOP / "base.parquet").read_bytes(), histograms],
        through_the_commands(tmp_path / "damaged"),
    )


def test_snapshot_past_its_checksum(tmp_path, monkeypatch):
    """Bad values in the columns and tables must not get through the checks behind it either."""
    sample = (SHOP / "base.parquet").read_bytes()
    footer = len(sample) - 8 - int.from_bytes(sample[-8:-4], "little")
    tables = (sample.index(b'{"raw_version"'), sample.rindex(b'"]}'))
    monkeypatch.setattr(
        parquet, "_checksum", lambda data, place: data[place] * (len(data) == len(sample))
    )
    fuzz([sample], through_the_commands(tmp_path / "damaged"), lambda _: [(4, footer - 32), tables])
