import gzip
import io

import pandas as pd
import pytest

import memprof
from tests.support import cli
from tests.support.dumps import dump
from tests.support.profiles import BASIC, RUNS, SHOP, SHOP_SITES, TOUR, load, top
from tests.support.toolchain import INPUTS


@pytest.fixture(scope="module")
def shop():
    return load(RUNS[0], binaries=[SHOP])


def test_the_public_names():
    assert all(getattr(memprof, name) for name in memprof.__all__)
    assert not hasattr(memprof, "Heap")


def test_load_takes_paths_lists_folders_and_open_files(shop):
    with RUNS[0].open("rb") as file:
        for source in (
            str(RUNS[0]),
            [RUNS[0]],
            file,
            io.BytesIO(gzip.compress(RUNS[0].read_bytes())),
        ):
            pd.testing.assert_frame_equal(load(source, SHOP).contexts(), shop.contexts())
    assert load(SHOP / "runs").total_size == 3 * shop.total_size


def test_errors_and_warnings():
    with pytest.raises(memprof.MemprofError, match="No such file"):
        memprof.load("nowhere.raw")
    with pytest.raises(memprof.MemprofError, match="no profile"):
        memprof.load([])
    with BASIC.open() as text, pytest.raises(memprof.MemprofError, match="'rb'"):
        memprof.load(text)
    with pytest.warns(memprof.MemprofWarning) as caught:
        profile = memprof.load(BASIC)
    assert any("no binary" in str(warning.message) for warning in caught)
    with pytest.raises(memprof.MemprofError, match="choose from context"):
        profile.top("colour")


def test_contexts(shop):
    contexts = shop.contexts()
    sums = contexts.groupby("site", observed=True)[["alloc_count", "total_size"]].sum()
    assert {name: tuple(sums.loc[name]) for name in SHOP_SITES} == SHOP_SITES
    assert (contexts.total_size.dtype, contexts.site.dtype) == ("int64", "category")
    row = load(BASIC, TOUR).contexts().query("site == 'two_blocks(int)'").iloc[0]
    assert (row.mean_size, row.accesses_per_byte, row.lifetime_access_density) == (10, 0.2, 200)
    assert (row.mean_lifetime, row.hotness) == (0, "notcold")
    quick = shop.contexts(thresholds=memprof.Thresholds(cold_lifetime=1))
    assert "open_archive()" in set(quick[quick.hotness == "cold"].site)


def test_context_ids_are_stable(shop):
    assert shop.contexts().context.tolist() == load(RUNS[1]).contexts().context.tolist()
    stored = pd.read_parquet(SHOP / "base.parquet")
    assert stored.context.tolist() == shop.contexts().context.tolist()


def test_frames_join_contexts():
    profile = load(BASIC, TOUR)
    frames = profile.frames().merge(profile.contexts()[["context", "total_size"]], on="context")
    assert frames[frames.role == "site"].total_size.sum() == profile.total_size
    stack = frames[frames.total_size == 100].head(5)
    assert list(zip(stack.depth, stack.function, stack.inline, stack.role, strict=True)) == [
        (0, "malloc", False, "allocator"),
        (1, "innermost(unsigned long)", True, "site"),
        (2, "middle(unsigned long)", True, "caller"),
        (3, "inlined()", False, "caller"),
        (4, "main", False, "caller"),
    ]


def test_missing_fields_are_nullable():
    contexts = load(INPUTS / "v1/basic.raw").contexts()
    assert contexts.max_size.dtype == "Int64" and contexts.max_size.isna().all()
    assert contexts.hotness.isna().all() and contexts.lifetime_access_density.isna().all()


def test_histograms():
    profile = load(INPUTS / "v5-histogram/basic.raw", INPUTS / "v5-histogram/tour")
    cells = profile.histograms().merge(
        profile.contexts().query("site == 'uneven(int)'"), on="context"
    )
    assert cells[cells.access_count > 0].offset.tolist() == [0, 56, 120]
    assert cells.access_count.iloc[0] == 30 * 201
    assert profile.offsets().set_index("name").hot_offsets["uneven(int)"] == [0]


def test_top_and_diff_are_the_commands(shop):
    rows = top(RUNS[0], "-b", SHOP, "--by", "line", "--sort", "alloc_count")["rows"]
    frame = shop.top(by="line", sort="alloc_count")
    assert list(frame.columns) == list(rows[0])
    assert frame.name.tolist() == [row["name"] for row in rows]
    changes = memprof.diff(shop, load(SHOP / "next.parquet"))
    assert changes[["name", "delta_total_size"]].to_numpy().tolist() == [["load_orders()", 40_000]]


def test_changing_a_frame_leaves_the_profile(shop):
    before, contexts = shop.total_size, shop.contexts()
    contexts.loc[:, "total_size"] = 0
    assert shop.contexts().total_size.sum() == shop.total_size == before


@pytest.mark.filterwarnings("ignore::memprof.MemprofWarning")
@pytest.mark.parametrize(
    "method", ["contexts", "frames", "top", "modules", "histograms", "offsets"]
)
def test_an_empty_profile_has_the_columns(save, shop, method):
    empty = getattr(load(save(dump([]))), method)()
    assert list(empty.columns) == list(getattr(shop, method)().columns)
    assert len(empty) == (3 if method == "modules" else 0)


@pytest.mark.filterwarnings("ignore::memprof.MemprofWarning")
@pytest.mark.parametrize("to", ["raw", "yaml", "snapshot"])
def test_save_writes_what_merge_does(shop, tmp_path, to):
    shop.save(tmp_path / "out", to)
    merged = cli.memprof("merge", RUNS[0], "-b", SHOP, "--format", to, "-o", "-").stdout
    assert (tmp_path / "out").read_bytes() == merged


def test_repr_and_notebook_view():
    profile = load(BASIC, TOUR)
    assert "72 allocations" in repr(profile)
    assert "fill&lt;int, 100&gt;" in profile._repr_html_()
