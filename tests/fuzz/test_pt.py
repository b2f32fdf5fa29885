"""Damaged Intel PT bundles: the JSON, the packets and the context switches."""

import json

import pytest

from memprof.traces import pt
from memprof.traces.pt import report
from memprof.traces.pt.bundle import read_bundle
from memprof.traces.pt.threads import decode
from tests.support.fuzz import fuzz
from tests.traces import pt_synthesis
from tests.traces.lldb import need_libipt


@pytest.mark.parametrize("name", ["trace.json", "cpu5.trace", "cpu3.switches"])
def test_bundles(tmp_path, name):
    need_libipt()
    bundle = pt_synthesis.migration(tmp_path)
    pt_synthesis.edit(bundle, lambda _: None)  # without indentation, more edits hit a value

    def summarize(data):
        (tmp_path / name).write_bytes(data)
        decoded = decode(read_bundle(bundle), keep_runs=True)
        threads = json.loads(json.dumps(report.as_json(decoded), allow_nan=False))
        report.as_text(decoded)
        trace = pt.Trace(decoded)
        instructions = sum(thread["threadStats"]["instructionCount"] for thread in threads)
        items = sum(thread["threadStats"]["traceItemsCount"] for thread in threads)
        assert trace.functions().instructions.sum() == instructions
        assert len(trace.events()) == items - instructions

    fuzz([(tmp_path / name).read_bytes()], summarize, examples=30)
