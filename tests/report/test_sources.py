"""Finding a site's source, and the true reason where there is none."""

import hashlib
import os

import pytest

from memprof.loading.loader import merge_inputs
from memprof.loading.reading import Reading
from memprof.report import sources
from memprof.report.sources import excerpts
from tests.report.profiles import SHOP, UNNAMED
from tests.report.reading import PANEL, VIEW
from tests.support.cli import memprof
from tests.support.toolchain import INPUTS


def quoted(file, line, *folders):
    found, _ = excerpts([(str(file), line)], [], list(map(str, folders)))
    return found[f"{file}:{line}"]


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def test_source_is_found_by_the_longest_end_of_its_path(tmp_path):
    write(tmp_path / "a.c", "outer\n")
    write(tmp_path / "lib/a.c", "inner\n")
    expected = {"first": 1, "lines": ["inner"], "found_as": "lib/a.c"}
    assert quoted("/build/lib/a.c", 1, tmp_path) == expected


def test_the_exact_path_comes_before_a_namesake(tmp_path):
    exact = write(tmp_path / "built/src/util.c", "ours\n")
    write(tmp_path / "other/util.c", "unrelated\n")
    write(tmp_path / "other/src/util.c", "unrelated\n")
    assert quoted(exact, 1, tmp_path / "other")["lines"] == ["ours"]


def test_one_file_is_quoted_for_one_path(tmp_path):
    write(tmp_path / "net/util.c", "net\n")
    write(tmp_path / "log.c", "which?\n")
    files = ("/b/net/util.c", "/b/disk/util.c", "/b/net/log.c", "/b/disk/log.c")
    found, _ = excerpts([(file, 1) for file in files], [], [str(tmp_path), str(tmp_path / "net")])
    assert [found[f"{file}:1"].get("lines") for file in files] == [["net"], None, None, None]


def test_the_new_builds_file_is_not_quoted_for_the_baseline(tmp_path):
    edited, gone = (str(write(tmp_path / name, "one\ntwo\n")) for name in ("edited.c", "gone.c"))
    _, base = excerpts([(edited, 2)], [(edited, 1), (gone, 1)], [])
    assert (
        "belongs to the new build" in base[f"{edited}:1"]["missing"] and base[f"{gone}:1"]["lines"]
    )


def md5s(text):
    return {hashlib.md5(text.encode()).hexdigest()}


def test_only_the_revision_that_was_built_is_quoted(tmp_path):
    file = str(write(tmp_path / "src/a.c", "edited\n"))
    write(tmp_path / "old/a.c", "built\r\n")

    def lines(new, base, *folders):
        sides = excerpts([(file, 1)], [(file, 1)], folders, ({file: new}, {file: base}))
        return [each.get("lines") or each["missing"] for side in sides for each in side.values()]

    built, edited = md5s("built\n"), md5s("edited\n")
    assert all("has changed since" in reason for reason in lines(built, built))
    assert lines(edited, built, str(tmp_path / "old")) == [["edited"], ["built"]]
    assert lines(edited, edited) == [["edited"], ["edited"]]
    assert "several revisions" in lines(built | edited, edited)[0]


def test_a_snapshot_keeps_the_checksums_also_from_the_symbol_cache(tmp_path):
    for name in ("fresh.parquet", "cached.parquet"):
        memprof("merge", INPUTS / "shop/runs", "-b", INPUTS / "shop", "-o", tmp_path / name)
        checksums = sources.checksums_of(merge_inputs(Reading.of([str(tmp_path / name)])))
        (found,) = (values for path, values in checksums.items() if path.endswith("store.c"))
        assert found == md5s((INPUTS / "src/store.c").read_text())


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_source_as_editors_save_it(tmp_path, encoding):
    (tmp_path / "a.c").write_bytes("one\r\n\x0ctwo größe\r\n".encode(encoding))
    assert quoted(tmp_path / "a.c", 2)["lines"] == ["one", "\x0ctwo größe"]


def test_each_reason_is_the_true_one(tmp_path, monkeypatch):
    monkeypatch.setattr(sources, "_LARGEST_FILE", 50)
    write(tmp_path / "notes.txt", "private\n" * 3)
    write(tmp_path / "short.c", "one\n")
    write(tmp_path / "large.c", "line\n" * 20)
    os.mkfifo(tmp_path / "pipe.c")
    reasons = {"notes.txt": "suffix", "short.c": "only 1 line", "large.c": "larger than"}
    reasons |= dict.fromkeys(("pipe.c", "absent.c", "nul\0.c"), "not found")
    for name, reason in reasons.items():
        assert reason in quoted(tmp_path / name, 2)["missing"]


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        ((*SHOP, "--no-source"), "written with --no-source"),
        (SHOP, "give its folder with --source-dir"),
        ((*SHOP, "--source-dir", INPUTS), "only those with the most bytes"),
        (UNNAMED, "binary of this code was not found"),
    ],
)
def test_the_panel_gives_the_reason(report, monkeypatch, words, reason):
    monkeypatch.setattr(sources, "MOST_EXCERPTS", 0 if INPUTS in words else 100)
    page = report(*words, at="view=sites")
    page.click(f"{VIEW} tbody button")
    assert reason in page.inner_text(PANEL)


def test_no_source_leaves_it_out_of_the_file(report, monkeypatch):
    monkeypatch.chdir(INPUTS)
    held = "async () => JSON.stringify(await unpack('data')).includes('malloc(50000)')"
    assert report(*SHOP).evaluate(held) and not report(*SHOP, "--no-source").evaluate(held)
