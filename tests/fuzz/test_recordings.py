"""Damaged files of the recorder. They have no checksum, so all damage reaches the reader."""

import lzma
import zlib

import pytest

from memprof.cli.session import OUT_OF_MEMORY
from memprof.schemas.recording import EXTENT, HEADER, RSS_SAMPLES
from tests.support.cli import memprof
from tests.support.fuzz import fuzz
from tests.support.toolchain import INPUTS

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def regions(data):
    """The header's fields, and each extent's head and records."""
    found, at = [(0, HEADER.sizeof() - 8 * RSS_SAMPLES), (0, HEADER.sizeof())], HEADER.sizeof()
    while at < HEADER.parse(data).size:
        extent, start = EXTENT.parse(data[at:]), at + EXTENT.sizeof()
        found += [(at, at + 32), *[(start, start + extent.size)] * 2 * bool(extent.size)]
        at = start + extent.capacity
    return found


def test_recordings(save, tmp_path):
    commands = (
        ("top", "--growing"),
        ("top", "--peak", "--json"),
        ("top", "--leaked"),
        ("rss", "--json"),
        ("merge", "-o", tmp_path / "out.parquet"),
        ("merge", "-o", "-"),
        ("check",),
        ("info",),
    )

    def parse(data):
        command = commands[zlib.adler32(data) % len(commands)]
        result = memprof(*command, save(data, "a.probe"), status=None)
        assert result.status in (0, 1, 2) and OUT_OF_MEMORY not in result.stderr

    samples = [
        lzma.decompress(path.read_bytes()) for path in sorted((INPUTS / "recorder").glob("*.xz"))
    ]
    assert samples
    fuzz(samples, parse, regions, examples=300)
