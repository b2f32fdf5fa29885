"""Damaged XRay logs and instrumentation maps."""

import pytest

from memprof.traces import xray
from memprof.traces.xray import report
from memprof.traces.xray.log import function_table
from tests.support.fuzz import fuzz
from tests.traces.test_xray_yaml import LOG as YAML_LOG
from tests.traces.xray_recording import BINARY, FIXTURES

# numpy reports an overflow or a bad cast as a warning, which must not reach a user.
pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


@pytest.mark.parametrize("form", ["binary", "yaml"])
def test_logs(tmp_path, form):
    log = tmp_path / "log"

    def account(data):
        log.write_bytes(data)
        choice = sum(data[-64:])
        loaded = xray.load(
            log,
            keep_going=choice % 4 > 0,
            deduce_sibling_calls=choice % 3 > 0,
            recursive_calls_only=choice % 5 == 0,
        )
        table = function_table(loaded)
        report.as_text(table, report.ordered(table, "sum", True, 0))
        calls = loaded.calls()
        assert len(calls) == table["count"].sum()
        assert (calls.depth >= 0).all()
        assert loaded.threads().end.max() == loaded.cpus().end.max()

    samples = [path.read_bytes() for path in sorted(FIXTURES.glob("*.xray"))]
    if form == "yaml":
        samples = [YAML_LOG.encode()]
    fuzz(samples, account, regions=lambda data: [(0, 128), *[(32, len(data))] * 4])


def test_instrumentation_maps(tmp_path):
    instr_map = tmp_path / "map"

    def name_functions(data):
        instr_map.write_bytes(data)
        assert all(function_table(xray.load(FIXTURES / "calls-fdr.xray", instr_map))["function"])

    def regions(data):
        """In the binary, the map, the debug sections and the symbols come last."""
        return [(max(len(data) - 50_000, 0), len(data)), (len(data) - 2_500, len(data))]

    samples = [BINARY.read_bytes(), (FIXTURES / "workload.yaml").read_bytes()]
    fuzz(samples, name_functions, regions, examples=60)
