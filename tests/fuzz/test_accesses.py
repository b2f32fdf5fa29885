"""Damage to the access counts, histograms and uses of bytes in a recording."""

import zlib

import pytest

from memprof.cli.session import OUT_OF_MEMORY
from memprof.schemas.recording import START_BYTES
from tests.analysis.fields.builds import recorded
from tests.support.cli import memprof
from tests.support.fuzz import fuzz

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def test_the_recording_of_a_fields_build(save, tmp_path):
    raw, _, binary = recorded(tmp_path, ["contents.cpp"], "-O1")
    sound = raw.read_bytes()
    commands = (
        ("fields", "-b", binary),
        ("top", "--offsets"),
        ("merge", "-o", tmp_path / "a.parquet"),
    )

    def parse(data):
        result = memprof(
            *commands[zlib.adler32(data) % len(commands)], save(data, "a"), status=None
        )
        assert result.status in (0, 2) and OUT_OF_MEMORY not in result.stderr

    def regions(data):
        return [(0, len(data)), (2000, 14_000)]

    fuzz([sound[sound.index(START_BYTES) :]], parse, regions)
