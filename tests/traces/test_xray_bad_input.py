"""Each kind of bad log or map gets one line with its real cause."""

import re

import pytest

from memprof import MemprofError
from memprof.traces import xray
from tests.support.cli import refusal
from tests.traces.pt_synthesis import PROGRAM
from tests.traces.xray_recording import BINARY, FIXTURES
from tests.traces.xray_synthesis import (
    ENTER,
    EXIT,
    basic_log,
    buffer,
    event,
    fdr_log,
    function,
    header,
    metadata,
    new_cpu,
    wrap,
)

BASIC = basic_log([(ENTER, 1, 0), (EXIT, 1, 5)])
CALL = new_cpu(0, 1), function(ENTER, 1, 0), function(EXIT, 1, 5)
FDR = fdr_log(buffer(*CALL))

BAD_LOGS = {
    "the file is empty": b"",
    "not an XRay log": b"some text that is longer than the header of a log\n",
    "belongs after --instr_map": BINARY.read_bytes(),
    "a map belongs after --instr_map": (FIXTURES / "workload.yaml").read_bytes(),
    "big-endian": b"\0\5\0\1" + bytes(60),
    "its header has 20 of 32 bytes": BASIC[:20],
    "basic log version 4 is newer": header(0, 4),
    "FDR log version 6 is newer": header(1, 6),
    "FDR log version 1 is older": header(1, 1),
    "holds no calls": basic_log([]),
    "holds no calls; XRay drops short calls": fdr_log(buffer()),
    "its last record has 31 of 32 bytes": BASIC[:-1],
    "at byte 96: a record of unknown type 3": BASIC + BASIC,
    "at byte 96: zeros where a function id should be": BASIC + bytes(64),
    "at byte 32: a function record of unknown kind 4": basic_log([(4, 1, 0)]),
    "the buffer at byte 32 has 72 of its 80 bytes": FDR[:-8],
    "ends in the first record of the buffer at byte 128": FDR + buffer()[:9],
    f"of its {2**64 - 1} bytes": fdr_log(metadata(7, "Q", 2**64 - 1)),
    "at byte 128: zeros where a buffer should start": FDR + bytes(64),
    "a buffer of only 16 bytes": fdr_log(metadata(7, "Q", 16) + metadata(0, "i", 1)),
    "at byte 96: a buffer lacks its NEW_CPU record": fdr_log(buffer(*CALL[1:])),
    "at byte 128: a record of unknown kind (first byte 0x1f)": fdr_log(
        buffer(*CALL, metadata(15, ""))
    ),
    "at byte 128: a record of unknown kind (first byte 0x18)": fdr_log(
        buffer(*CALL, function(4, 1, 0))
    ),
    "at byte 128: a record runs past": fdr_log(buffer(*CALL, wrap(9)[:8]), buffer(*CALL, thread=2)),
    "past the end of its buffer": fdr_log(buffer(*CALL, metadata(5, "ii", -16, 0))),
    "without __xray_typedevent": fdr_log(buffer(*CALL, event(b"payload", 1, kind=8)[:-3])),
    "thread 1 leaves spin(int) while tail_callee(int) is still open": basic_log(
        [(ENTER, 1, 0), (ENTER, 2, 1), (EXIT, 1, 2)]
    ),
    "leaves spin(int), whose entry is not in the log": basic_log([(EXIT, 1, 2)]),
}

BAD_MAPS = {
    "no linked xray_instr_map section": PROGRAM.read_bytes(),
    "cut-off ELF file": BINARY.read_bytes()[:5000],
    "neither an ELF file nor": FDR,
    "a whole YAML instrumentation map": (FIXTURES / "workload.yaml").read_bytes()[:200],
    "llvm-xray extract": b"[" * 100_000,
}


@pytest.mark.parametrize("cause", BAD_LOGS)
def test_bad_log(tmp_path, cause):
    log, output = tmp_path / "log", tmp_path / "output"
    log.write_bytes(BAD_LOGS[cause])
    line = refusal("xray", "account", log, "-m", BINARY, "-o", output)
    assert f"{log}: " in line and cause in line and "; " in line
    assert not output.exists()


@pytest.mark.parametrize("cause", BAD_LOGS)
def test_the_error_carries_its_remedy_and_offset(save, cause):
    with pytest.raises(MemprofError) as caught:
        xray.load(save(BAD_LOGS[cause]), BINARY)
    error = caught.value
    assert error.remedy and str(error).endswith(f"; {error.remedy}")
    place = re.search(r"at byte (\d+)", str(error))
    assert error.offset == (place and int(place[1]))


@pytest.mark.parametrize("cause", BAD_MAPS)
def test_bad_map(tmp_path, cause):
    (tmp_path / "map").write_bytes(BAD_MAPS[cause])
    line = refusal("xray", "account", FIXTURES / "calls-fdr.xray", "-m", tmp_path / "map")
    assert f"{tmp_path}/map: " in line and cause in line


def test_missing_files_and_bad_usage(tmp_path):
    assert "No such file" in refusal("xray", "account", tmp_path / "none")
    assert "not a directory" in refusal(
        "xray", "account", FIXTURES / "calls-fdr.xray", "-m", tmp_path
    )
    assert "invalid choice: 'size'" in refusal("xray", "account", "log", "-sort=size")
    assert "required" in refusal("xray")
