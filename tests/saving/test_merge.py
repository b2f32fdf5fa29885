import os
import resource
import shutil
import subprocess
import sys

import pytest

from memprof import saving
from tests.support.cli import ADD_ALL, memprof, refusal
from tests.support.dumps import context, dump
from tests.support.profiles import BASIC, RUNS, SHOP, SHOP_SITES, TOUR, load, sites, top
from tests.support.toolchain import INPUTS


def test_every_run_and_module_counts(tmp_path):
    result = memprof("merge", *RUNS, "-o", tmp_path / "all.raw")
    assert result.stderr.count("\n") == 1 and "runtime alone" in result.stderr
    document = top(tmp_path / "all.raw", "-b", SHOP)
    tripled = {name: (3 * count, 3 * size) for name, (count, size) in SHOP_SITES.items()}
    assert tripled.items() <= sites(document).items()
    assert (document["runs"], document["total"]["contexts"]) == (
        3,
        top(RUNS[0])["total"]["contexts"],
    )


def test_a_snapshot_needs_no_binary(tmp_path):
    alone = shutil.copy(SHOP / "shop", tmp_path)  # without its library beside it
    result = memprof("merge", *RUNS, "-b", alone, "-o", tmp_path / "partly.parquet")
    modules = load(RUNS, SHOP).modules().set_index("module")
    assert f"{modules.build_id['libstore.so']} and" in result.stderr
    assert "load_orders()" in sites(top(tmp_path / "partly.parquet"))
    assert top(tmp_path / "partly.parquet", "-b", SHOP) == top(*RUNS, "-b", SHOP)


def test_the_stored_snapshot_of_version_1_opens_whole():
    stored = top(SHOP / "base.parquet", "--by", "context")
    assert stored == top(*RUNS, "-b", SHOP, "--by", "context")


def test_a_stored_merge_note_of_version_1_opens_whole():
    assert top(SHOP / "merged.raw", "--by", "context") == top(*RUNS, "--by", "context")


def test_snapshots_stay_a_snapshot_under_a_name_that_suggests_nothing(tmp_path):
    memprof("merge", SHOP / "base.parquet", "-o", tmp_path / "merged")
    load(SHOP / "base.parquet").save(tmp_path / "saved")
    for name in ("merged", "saved"):
        assert "load_orders()" in sites(top(tmp_path / name))


def test_totals_stay_exact(save, tmp_path):
    big = save(dump([context(0x1100, alloc_count=2**32 - 1, total_size=2**53 + 1)]))
    assert "--format snapshot" in refusal("merge", big, big, ADD_ALL, "-o", tmp_path / "out.raw")
    memprof("merge", big, big, big, ADD_ALL, "-o", tmp_path / "out.parquet")
    (row,) = top(tmp_path / "out.parquet")["rows"]
    assert (row["alloc_count"], row["total_size"]) == (3 * 2**32 - 3, 3 * 2**53 + 3)
    assert load(tmp_path / "out.parquet").contexts().total_size.tolist() == [3 * 2**53 + 3]
    assert "2^64" in refusal(
        "merge", "--weighted-input", f"2048,{big}", "-o", tmp_path / "x.parquet"
    )


def test_what_v1_lacks_or_gets_wrong_is_missing():
    (row,) = top(
        INPUTS / "v1/basic.raw", "-b", INPUTS / "v1/tour", "--focus", "uneven", "--by", "line"
    )["rows"]
    assert (row["min_size"], row["total_size"]) == (64, 15 * (64 + 128))
    assert row["max_size"] is row["max_access_count"] is row["total_access_density"] is None


def test_a_field_is_missing_where_any_run_lacks_it(save):
    old = dump([context(0x1100, total_size=1, max_size=1)], 1)
    new = dump([context(0x1100, total_size=2, max_size=2), context(0x1200, max_size=9)], 2, slide=1)
    rows = top(save(old), save(new), "--by", "context")["rows"]
    assert [(row["total_size"], row["max_size"]) for row in rows] == [(3, None), (0, 9)]


@pytest.mark.parametrize("source", ["v1", "v2", "v3", "v4", "v5", "v5-histogram"])
@pytest.mark.parametrize(("release", "version"), [(15, 1), (16, 2), (18, 3), (20, 4), (22, 5)])
def test_conversion_keeps_sites_and_warns_of_loss(tmp_path, source, release, version):
    profile, binary, output = (
        INPUTS / source / "basic.raw",
        INPUTS / source / "tour",
        tmp_path / "o",
    )
    warnings = memprof("merge", profile, "-b", binary, "--llvm", release, "-o", output).stderr
    assert memprof("info", output, "--json").json()["files"][0]["version"] == version
    before, after = (
        {(r["name"], r["total_size"]) for r in top(path, "-b", binary)["rows"] if r["file"]}
        for path in (profile, output)
    )
    assert before == after and ("two_blocks(int)", 20) in after
    assert ("cannot hold build ids" in warnings) == (source >= "v3" and version < 3)
    assert ("access histograms" in warnings) == (source in ("v4", "v5-histogram") and version < 4)
    assert ("the input lacks" in warnings) == (source == "v1" and version > 1)


def test_converting_v2_upward_needs_the_binary(tmp_path):
    words = ("merge", INPUTS / "v2/basic.raw", "--llvm", 22, "-o", tmp_path / "out")
    assert "--profiled-binary" in refusal(*words)


def test_v5_histograms_warn_of_rounding(save):
    path = save(dump([context(0x1100, cells=[4095])]))
    result = memprof("merge", "--weighted-input", f"3,{path}", "-o", "-")
    assert "1 histogram count exactly" in result.stderr
    assert (
        "histogram"
        not in memprof("merge", "--weighted-input", f"3,{path}", "--llvm", 20, "-o", "-").stderr
    )
    assert "snapshot" in refusal("merge", "--weighted-input", f"99999,{path}", "-o", "-")


def test_yaml_is_the_show_of_the_merged_file(tmp_path):
    memprof("merge", *RUNS, "-o", tmp_path / "all.raw")
    direct = memprof("merge", *RUNS, "-b", SHOP / "shop", "--format", "yaml", "-o", "-")
    assert direct.stdout == memprof("show", tmp_path / "all.raw", "-b", SHOP / "shop").stdout


def test_several_dumps_and_a_fork_are_doubted():
    dumps = memprof("merge", INPUTS / "v5/dumps.raw", ADD_ALL, "-o", "-").stderr
    assert "dumps of one process" in dumps and "up to 72.0 KiB" in dumps


def test_a_forked_child_in_its_own_file(save):
    data = (INPUTS / "v5/fork.raw").read_bytes()
    child, parent = save(data[: len(data) // 2]), save(data[len(data) // 2 :])
    warnings = memprof("merge", child, parent, BASIC, ADD_ALL, "-o", "-").stderr
    assert "2 profiles share an address layout" in warnings and "up to 72.8 KiB" in warnings


def test_different_builds_are_reported(save):
    assert "2 different builds" in memprof("merge", BASIC, RUNS[0], "-o", "-").stderr
    one = dump([context(0x1100)])
    other = dump([context(0x1100)], slide=1).replace(b"\xab" * 20, b"\xac" * 20)
    assert "different libraries" in memprof("merge", save(one), save(other), "-o", "-").stderr


@pytest.mark.parametrize(
    "lenient", [("--keep-going",), ("--failure-mode=all",), ("-failure-mode", "warn")]
)
def test_one_bad_file_among_many(save, lenient):
    bad, output = save(b"junk"), save(b"old", "out.raw")
    assert str(bad) in refusal("merge", RUNS[0], bad, RUNS[1], "-o", output)
    assert output.read_bytes() == b"old"
    result = memprof("merge", RUNS[0], bad, "-o", output, RUNS[1], *lenient)
    assert result.stderr.splitlines()[-1].endswith("skipped 1 of 3 files")
    assert output.read_bytes() == memprof("merge", *RUNS[:2], "-o", "-").stdout
    assert str(bad) in refusal("merge", bad, bad, "-o", output, *lenient)


@pytest.mark.parametrize("weight", ["0", "-1", "1.5", "x", ""])
def test_a_bad_weight(save, weight):
    assert "WEIGHT,FILE" in refusal("merge", f"--weighted-input={weight},{BASIC}", "-o", "-")


def test_ctrl_c_leaves_the_old_file(save, tmp_path, monkeypatch):
    def interrupted(heap, version, out, name):
        out.write(b"half")
        raise KeyboardInterrupt

    monkeypatch.setattr(saving, "write_raw", interrupted)
    output = save(b"old")
    memprof("merge", BASIC, "-o", output, status=130)
    assert output.read_bytes() == b"old" and list(tmp_path.iterdir()) == [output]


def limited(kind, limit, *words):
    return subprocess.run(
        [sys.executable, "-m", "memprof", *words],
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(kind, (limit, limit)),
    )


def test_a_full_disk_leaves_the_old_file(save, tmp_path):
    output = save(b"old")
    done = limited(resource.RLIMIT_FSIZE, 1000, "merge", BASIC, "-o", output)
    assert done.returncode == 2 and "cannot write" in done.stderr
    assert output.read_bytes() == b"old" and list(tmp_path.iterdir()) == [output]


def test_many_files_stay_under_a_small_limit_of_open_files(save, tmp_path):
    padded = save(b"." * (1 << 20) + BASIC.read_bytes(), "source/big")  # large files are mapped
    for number in range(60):
        os.link(padded, tmp_path / f"{number}.raw")
    words = ("merge", tmp_path, ADD_ALL, "-o", tmp_path / "out")
    assert limited(resource.RLIMIT_NOFILE, 20, *words).returncode == 0
    assert sites(top(tmp_path / "out", "-b", TOUR))["two_blocks(int)"] == (120, 1200)


def test_the_output_may_be_an_input(tmp_path):
    expected = memprof("merge", *RUNS, "-o", "-").stdout
    total = shutil.copy(RUNS[0], tmp_path / "total.raw")
    memprof("merge", total, *RUNS[1:], "-o", total)
    assert total.read_bytes() == expected

    folder = shutil.copytree(SHOP / "runs", tmp_path / "runs")
    for _ in range(2):
        memprof("merge", folder, "-o", folder / "all.raw")
        assert (folder / "all.raw").read_bytes() == expected
    assert top(folder) == top(*RUNS)
    shutil.copy(SHOP / "merged.raw", folder)
    assert "some may count twice" in memprof("top", folder).stderr


@pytest.mark.parametrize("folder", ["v1", "v2", "v3", "v4", "v5"])
@pytest.mark.parametrize("with_binary", [False, True])
def test_grouping_recorded_runs_changes_no_byte(save, folder, with_binary):
    one, other = INPUTS / folder / "basic.raw", INPUTS / folder / "dumps.raw"
    binary = ("-b", INPUTS / folder / "tour") * with_binary

    def merged(*paths, to):
        return memprof("merge", *paths, *binary, ADD_ALL, "--format", to, "-o", "-").stdout

    for through, to in (("raw", "raw"), ("raw", "snapshot"), ("snapshot", "snapshot")):
        grouped = merged(one, save(merged(other, one, to=through)), to=to)
        assert grouped == merged(one, one, other, to=to)
