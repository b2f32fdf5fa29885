"""Side files: where they are found, what they add, and what a wrong one does."""

import gzip
import shutil
import zlib

import numpy as np
import pytest

from memprof.base.files.source import Source
from memprof.formats.side.reader import read_side_file
from memprof.loading.loader import merge_inputs
from memprof.loading.reading import Reading
from memprof.loading.reading_log import WITHOUT_PROBE
from memprof.schemas.side_file import SIDE_FILE
from tests.support.cli import memprof, refusal
from tests.support.profiles import RUNS, top
from tests.support.toolchain import INPUTS

RAW = INPUTS / "probe/service.raw"
SIDE = INPUTS / "probe/service.raw.probe"
PEAK, LIVE = 4_443_488, 1_710_720  # as service.c says


def totals(*words):
    total = top(*words)["total"]
    return total["peak_size"], total["live_size"]


def edited(**head):
    parsed = SIDE_FILE.parse(SIDE.read_bytes())
    parsed.Head.update(head)
    parsed.Checksum = zlib.adler32(SIDE_FILE.build(parsed)[:-8])
    return SIDE_FILE.build(parsed)


def test_the_schema_describes_what_the_probe_writes():
    assert edited() == SIDE.read_bytes()
    side = read_side_file(Source("side", SIDE.read_bytes()))
    assert (side.name, side.ending, side.peak_size) == ("service", ("exit", 0), PEAK)
    assert side.segments[0].path.endswith("/service")


@pytest.mark.parametrize(
    ("raw", "side"),
    [("a", "a.probe"), ("a.gz", "a.probe.gz"), ("a.gz", "a.probe"), ("a.probe", "a.probe.probe")],
)
def test_it_is_found_beside_its_raw_file(save, tmp_path, raw, side):
    paths = [
        save(gzip.compress(path.read_bytes()) if name.endswith("gz") else path.read_bytes(), name)
        for name, path in ((raw, RAW), (side, SIDE))
    ]
    for given in (paths[:1], paths, [tmp_path]):
        assert totals(*given) == (PEAK, LIVE)
        reading = Reading.of(map(str, given))
        assert not reading.notices(merge_inputs(reading))


def test_the_timeline_has_the_peak_wherever_that_falls(save):
    raw = save(RAW.read_bytes(), "a")
    samples = SIDE_FILE.parse(SIDE.read_bytes()).Samples
    for number in (1, 2, 50, len(samples) - 1):
        for time in (0, samples[number].Time - 1, samples[number].Time):
            save(edited(SampleAfterPeak=number, PeakTime=time), "a.probe")
            heap = merge_inputs(Reading.of([str(raw)]))
            (process,) = heap.processes
            sizes = process.live_by_group(np.arange(len(heap)), len(heap))
            assert sizes.sum(axis=0).tolist() == process.live_sizes.tolist()
            assert sizes[:, -1].tolist() == heap.mibs["live_size"].tolist()
            at_peak = sizes[:, process.times.tolist().index(process.peak_time)]
            assert at_peak.tolist() == heap.mibs["peak_size"].tolist()
            assert np.all(np.diff(process.times.astype(int)) > 0)


def test_one_line_says_that_the_probe_is_missing(tmp_path):
    memprof("merge", *RUNS, "-o", tmp_path / "sum.parquet")
    for profiles in (RUNS, [tmp_path / "sum.parquet"], [RAW, RUNS[0]]):
        assert memprof("top", *profiles).stderr.count(WITHOUT_PROBE) == 1
    assert WITHOUT_PROBE not in memprof("top", INPUTS / "indexed/cache-22-v4.profdata").stderr
    shown = memprof("show", INPUTS / "v5/basic.raw", "-b", INPUTS / "v5/tour")
    assert WITHOUT_PROBE not in shown.stderr


def test_the_side_file_of_another_run_is_not_used(save, tmp_path):
    raw = save(RUNS[0].read_bytes(), "a")
    shutil.copy(SIDE, tmp_path / "a.probe")
    assert totals(raw) == (None, None) and "a.probe: not used" in memprof("top", raw).stderr


def test_two_dumps_of_one_process_count_once(save, tmp_path):
    later = bytearray(RAW.read_bytes())
    later[-2] ^= 1
    save(bytes(later), "later")
    save(edited(RawChecksum=zlib.adler32(later)), "later.probe")
    assert totals(RAW, tmp_path) == totals(RAW) == (PEAK, LIVE)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "wrong magic"),
        (SIDE.read_bytes()[:3000], "ends within its samples"),
        (SIDE.read_bytes()[:-9] + b"x" + SIDE.read_bytes()[-8:], "checksum"),
        (edited(Version=3), "upgrade memprof"),
        (edited(SampleAfterPeak=999), "not among the samples"),
    ],
    ids=range(5),
)
def test_a_damaged_one_is_refused_or_skipped(save, content, cause):
    raw, side = save(RAW.read_bytes(), "a"), save(content, "a.probe")
    assert f"{side}: " in refusal("top", raw) and cause in refusal("top", raw)
    assert totals(raw, "--keep-going") == (None, None)


def test_a_side_file_alone():
    assert "name the raw file" in refusal("top", SIDE)
