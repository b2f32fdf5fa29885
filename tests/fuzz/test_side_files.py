"""Damaged side files, whose checksum is right, so that the damage gets as far as it can."""

import zlib

import pytest

from memprof.cli.session import OUT_OF_MEMORY
from memprof.schemas.side_file import CHECKSUM, HEAD
from tests.support.cli import memprof
from tests.support.fuzz import fuzz
from tests.support.toolchain import INPUTS

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def test_side_files(save, tmp_path):
    raw = save((INPUTS / "probe/service.raw").read_bytes(), "a")
    commands = (
        ("top", "--growing"),
        ("top", "--peak", "--json"),
        ("merge", "-o", tmp_path / "out.parquet"),
        ("merge", "-o", "-"),
        ("check",),
    )

    def parse(data):
        checksum = zlib.adler32(data)
        save(data + CHECKSUM.build(checksum), "a.probe")
        result = memprof(*commands[checksum % len(commands)], raw, status=None)
        assert result.status in (0, 1, 2) and OUT_OF_MEMORY not in result.stderr

    def regions(data):
        head, end = HEAD.sizeof(), len(data)
        return [(0, head), (head, head + 600), (0, end), (end - 1200, end)]

    sound = (INPUTS / "probe/service.raw.probe").read_bytes()[: -CHECKSUM.sizeof()]
    fuzz([sound], parse, regions)
