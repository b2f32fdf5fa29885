"""The schemas parse and build real files, and the bulk reader agrees with them."""

import numpy as np
import pytest

from memprof.base.files.source import Source
from memprof.formats.raw.histogram_cells import decode_cells, encode_cells, largest_count
from memprof.formats.raw.reader import DumpReader
from memprof.schemas.dtypes import dtype_of
from memprof.schemas.raw import RAW_FORMATS, dump_schema, mib_head
from tests.support.dumps import PROGRAM_ID, context, dump
from tests.support.toolchain import INPUTS

RECORDED = sorted(INPUTS.glob("v*/basic.raw"))


@pytest.mark.parametrize(("version", "size"), [(1, 100), (2, 132), (3, 132), (4, 144), (5, 144)])
def test_mib_sizes(version, size):
    assert mib_head(version).sizeof() == dtype_of(mib_head(version)).itemsize == 8 + size


@pytest.mark.parametrize("version", RAW_FORMATS)
def test_a_schema_builds_the_bytes_that_it_parsed(version):
    data = dump([context(0x1100, 0x1200, cells=(1, 2, 3), total_size=7), context()], version)
    parsed = dump_schema(version).parse(data)
    lists = {name: parsed[name] for name in ("Segments", "MIBs", "Stacks")}
    assert dump_schema(version).build(lists) == data


def test_a_schema_parses_several_dumps():
    both = dump_schema(5)[2].parse((INPUTS / "v5/dumps.raw").read_bytes())
    sizes = [[mib.TotalSize for mib in one.MIBs] for one in both]
    assert sizes == [[72704, 1000, 300], [72704, 1000, 500]]


@pytest.mark.parametrize("path", RECORDED, ids=lambda path: path.parent.name)
def test_the_bulk_reader_equals_construct(path):
    (fast,) = DumpReader(Source("x", path.read_bytes()))
    form = RAW_FORMATS[fast.version]
    slow = dump_schema(fast.version).parse(path.read_bytes())
    assert [s[:3] for s in fast.segments] == [(s.Start, s.End, s.Offset) for s in slow.Segments]
    for field in form.fields:
        assert fast.columns[field.column].tolist() == [mib[field.name] for mib in slow.MIBs]
    stacks = {stack.StackId: list(stack.PCs) for stack in slow.Stacks}
    assert fast.stacks_of_mibs().lookup(fast.pcs).to_lists() == [
        stacks[m.StackId] for m in slow.MIBs
    ]
    cells = [list(mib.get("AccessHistogramValues", ())) for mib in slow.MIBs]
    if fast.version == 5:
        cells = [[(cell & 0xFFF) << (cell >> 12) for cell in row] for row in cells]
    assert fast.histograms.to_lists() == cells


def test_a_build_id_keeps_its_trailing_zeros():
    (read,) = DumpReader(Source("x", dump([])))
    assert read.segments[0].build_id == PROGRAM_ID


def test_small_ids_and_pcs_do_not_pass_for_stack_lengths():
    random = np.random.default_rng(1)
    stacks = [random.integers(0, 9, random.integers(0, 12)).tolist() for _ in range(3000)]
    (read,) = DumpReader(Source("x", dump([context(*(("abs", pc) for pc in s)) for s in stacks])))
    assert read.stacks.lookup(read.pcs).to_lists() == stacks


def test_v5_cells_round_to_the_nearest():
    cell = RAW_FORMATS[5].cell
    exact = np.unique(decode_cells(np.arange(2**16, dtype=np.uint16), cell))
    assert np.array_equal(decode_cells(encode_cells(exact, cell), cell), exact)
    counts = np.array([4097, 8191, 8193, largest_count(cell) - 1], np.uint64)
    assert decode_cells(encode_cells(counts, cell), cell).tolist() == [4098, 8192, 8192, 4095 << 15]
