"""New leaks fail the gate, and LeakSanitizer's suppressions excuse them."""

import io
from dataclasses import replace

import numpy as np
import pytest

import memprof as api
from memprof.check.leaks import matches, suppression_files_in
from memprof.formats.snapshot.parquet import write_snapshot
from memprof.model.measures import measure_bits
from tests.support.cli import memprof, refusal
from tests.support.toolchain import INPUTS

SERVICE = INPUTS / "probe" / "service.parquet"
COLUMNS = ("leaked_size", "leaked_count", "lost_size", "dragged_size")


@pytest.fixture(scope="module")
def service():
    """A released snapshot, and the rows and names of two of its sites."""
    profile = api.load(SERVICE)
    sites = profile.top("context").drop_duplicates("name").head(2)
    return (
        profile._heap,
        profile._heap.ids.searchsorted(sites.context.to_numpy(np.uint64)),
        sites.name.tolist(),
    )


@pytest.fixture
def leaking(service, tmp_path):
    """Writes the snapshot with `COLUMNS` for its two sites. Live bytes stay as they are."""

    def written(name, *figures):
        heap, rows, _ = service
        values = np.zeros((len(heap), len(COLUMNS)), np.uint64)
        values[rows[: len(figures)]] = np.reshape(figures, (-1, len(COLUMNS)))
        columns = heap.mibs.columns | dict(zip(COLUMNS, values.T.copy(), strict=True))
        known = heap.mibs.known | np.uint64(measure_bits(COLUMNS))
        out = io.BytesIO()
        write_snapshot(
            replace(heap, mibs=replace(heap.mibs, columns=columns, known=known)), out, ""
        )
        (tmp_path / name).write_bytes(out.getvalue())
        return tmp_path / name

    return written


@pytest.mark.parametrize("options", [(), ("--min-growth", "1MiB", "--max-growth", "50%")])
def test_one_byte_that_was_kept_and_is_now_lost_fails(leaking, service, options):
    base, new = leaking("a", (9000, 9, 9000, 0)), leaking("b", (9000, 9, 9000, 0), (1, 1, 1, 0))
    assert service[2][1] in memprof("check", new, "--baseline", base, *options, status=1).text
    memprof("check", new, "--baseline", new)


def test_a_baseline_without_leak_figures_only_warns(leaking):
    new = leaking("b", (1, 1, 1, 0))
    assert "no figures of leaks" in memprof("check", new, "--baseline", SERVICE).stderr
    assert "not scanned" in memprof("check", SERVICE, "--baseline", new).stderr


def test_a_suppression_covers_what_the_block_drags_along(leaking, service, tmp_path, monkeypatch):
    base, new = leaking("a"), leaking("b", (10, 1, 10, 500), (500, 5, 0, 0))
    lost, dragged = service[2]
    (file := tmp_path / "lsan.supp").write_text(f"# known\r\n\r\n  leak:^{lost}$ \r\n", "utf-8-sig")
    (budgets := tmp_path / "budgets.yaml").write_text("budgets:\n  - leaked_size: 0\n")
    for words in (("--baseline", base), ("--budgets", budgets)):
        memprof("check", new, *words, status=1)
        memprof("check", new, *words, "--suppressions", file)
    monkeypatch.setenv("LSAN_OPTIONS", f"verbosity=1:suppressions={file}")
    memprof("check", new, "--baseline", base)
    file.write_text(f"leak:^{dragged}$\n")
    assert f"{lost} (" in memprof("check", new, "--suppressions", file, status=1).text


def test_a_line_that_is_no_suppression_is_refused(leaking, tmp_path):
    (file := tmp_path / "lsan.supp").write_text("leak:a\nrace:b\n")
    assert "line 2" in refusal("check", leaking("a"), "--suppressions", file)


@pytest.mark.parametrize(
    ("pattern", "text", "expected"),
    [
        ("Foo", "ns::Foo::make()", True),
        ("^Foo", "ns::Foo", False),
        ("Foo$", "Foo::Foo", True),
        ("^Foo$", "FooFoo", False),
        ("^a*a$", "a", False),
        ("lib*.so", "/usr/lib/libz.so.1", True),
        ("a.c", "abc", False),
        ("b*a", "ab", False),
        ("*", "", False),
    ],
)
def test_patterns(pattern, text, expected):
    assert matches(pattern, text) == expected


def test_the_last_file_in_the_options_counts():
    assert suppression_files_in("suppressions=a:suppressions='b c',print_suppressions=0") == ["b c"]
