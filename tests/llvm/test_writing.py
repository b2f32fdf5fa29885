"""`merge` to an index: from one run, from several, and from other indexes."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memprof import MemprofError, MemprofWarning
from memprof.base.arrays.ragged import Ragged
from memprof.formats.indexed.radix import decode_stacks, encode_stacks, stack_lengths
from memprof.loading.inputs import Input
from memprof.loading.loader import merge_inputs
from memprof.loading.reading import Reading
from memprof.model.measures import measure_bits
from memprof.saving import Target, save_heap
from tests.support.cli import ADD_ALL, memprof
from tests.support.dumps import context, dump
from tests.support.indexes import (
    BRIEF,
    BUSY,
    CACHE,
    COLD,
    FOLDER,
    LIBRARY,
    LLVM_INDEX,
    LONG1,
    LONG2,
    ONE_SECOND,
    blocks,
    contexts,
    index_yaml,
    records,
)
from tests.support.profiles import load, top
from tests.support.toolchain import INPUTS


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out.profdata"


def merge(out, *words):
    """What the merge says."""
    return memprof("merge", *words, "-o", out).stderr


def test_one_run_gives_llvms_records(out):
    merge(out, LONG1, "-b", CACHE)
    assert records(out) == records(LLVM_INDEX)


def test_clang_17_gets_llvm_17s_records(out):
    said = merge(out, INPUTS / "v3/basic.raw", "-b", INPUTS / "v3/tour", "--llvm", 17)
    assert "for clang 17 to 19" in said
    assert records(out) == records(FOLDER / "tour-17.profdata")


@pytest.mark.parametrize(("words", "size"), [((), 768), (("--llvm", 18), 1080)])
def test_the_size_of_the_smallest_index(save, out, words, size):
    merge(out, save(index_yaml((["f"], COLD))), *words)
    assert out.stat().st_size == size


@pytest.mark.parametrize("folder", ["v2", "v3", "v4", "v5", "v5-histogram"])
def test_every_raw_version_with_densities(out, folder):
    binary = INPUTS / folder / "tour"
    assert "for clang 19 to 23" in merge(out, INPUTS / folder / "basic.raw", "-b", binary)
    assert (
        top(out)["total"].items()
        >= {
            "contexts": 6,
            "alloc_count": 55,
            "total_size": 8920,
            "total_access_count": None,
        }.items()
    )


def test_a_snapshot_and_the_api_give_the_same_file(tmp_path, out):
    merge(out, LONG1, "-b", CACHE, "-b", LIBRARY)
    merge(tmp_path / "run.parquet", LONG1, "-b", CACHE)  # which finds the library beside it
    merge(tmp_path / "again.memprofdata", tmp_path / "run.parquet")
    with pytest.warns(MemprofWarning) as caught:
        load(LONG1, [CACHE, LIBRARY]).save(tmp_path / "api.profdata")
    assert any("no context is cold" in str(warning.message) for warning in caught)
    for name in ("again.memprofdata", "api.profdata"):
        assert (tmp_path / name).read_bytes() == out.read_bytes()


@pytest.mark.parametrize("binaries", [None, CACHE])
@pytest.mark.filterwarnings("ignore::memprof.MemprofWarning")
def test_a_loaded_index_is_saved_with_its_frames(out, binaries):
    load(LLVM_INDEX, binaries).save(out)
    assert records(out) == records(LLVM_INDEX)


def test_a_library_gets_its_own_contexts(out):
    assert "1 of the cold contexts (4.9 KiB) will get no hint" in merge(
        out, LONG1, "-b", CACHE, *ONE_SECOND
    )
    assert "will get no hint" not in merge(out, LONG1, "-b", CACHE, "-b", LIBRARY, *ONE_SECOND)
    assert contexts(out, "-b", CACHE, "-b", LIBRARY)["open_ledger()"] == (1, 5000, "cold")


def test_it_says_what_is_cold(out):
    said = merge(out, LONG1, "-b", CACHE, *ONE_SECOND)
    assert "4 of 5 contexts are cold, 73.2 KiB" in said and "no context is cold" not in said
    assert f"`memprof flags --use {out} --cold-lifetime 1`" in said
    said = merge(out, LONG1, "-b", CACHE)
    assert "no context is cold" in said and "lower --cold-lifetime" in said


def test_it_says_that_malloc_gets_no_hint(out):
    shop = INPUTS / "shop"
    said = merge(out, shop / "runs/run1.raw", "-b", shop, *ONE_SECOND)
    assert "1 of the cold contexts (29.3 KiB) will get no hint" in said


def test_runs_that_agree_are_summed(out):
    assert "disagree" not in merge(out, LONG1, LONG2, "-b", CACHE, *ONE_SECOND)
    assert len(blocks(out)) == len(blocks(LLVM_INDEX))
    assert contexts(out, "-b", CACHE)["open_session()"] == (2, 20_000, "cold")


def test_runs_that_disagree_give_no_cold_hint(tmp_path, save, out):
    many = ("--weighted-input", f"50,{LONG1}")
    said = merge(out, BRIEF, LONG2, *many, "-b", CACHE, *ONE_SECOND)
    assert "the runs disagree about whether 1 context is cold" in said
    found = contexts(out, "-b", CACHE)
    assert found["open_session()"] == (52, 520_000, "notcold")
    assert found["load_archive()"] == (52, 52 * 40_000, "cold")

    joined = save(LONG2.read_bytes() + BRIEF.read_bytes())
    merge(tmp_path / "joined.profdata", joined, *many, "-b", CACHE, *ONE_SECOND)
    assert (tmp_path / "joined.profdata").read_bytes() == out.read_bytes()


def test_runs_are_compared_at_the_thresholds_given(out):
    assert "disagree" not in merge(out, BRIEF, LONG1, "-b", CACHE)
    assert contexts(out, "-b", CACHE)["open_session()"][:2] == (2, 20_000)


@pytest.mark.parametrize("name", ["merged.raw", "merged.parquet"])
def test_a_merged_file_gives_the_hints_of_its_runs(tmp_path, out, name):
    runs, direct = (BRIEF, "--weighted-input", f"50,{LONG1}"), tmp_path / "direct.profdata"
    binaries = ("-b", CACHE, "-b", LIBRARY)
    merge(tmp_path / name, *runs, *binaries)
    merge(tmp_path / f"again-{name}", tmp_path / name, LONG2, *binaries)
    merge(direct, *runs, LONG2, *binaries, *ONE_SECOND)
    assert "disagree" in merge(out, tmp_path / f"again-{name}", *binaries, *ONE_SECOND)
    assert contexts(out, "-b", CACHE)["open_session()"] == (52, 520_000, "notcold")
    assert out.read_bytes() == direct.read_bytes()


def test_a_merge_of_an_earlier_release_has_only_its_sums(out):
    shop = INPUTS / "shop"
    for name in ("merged.raw", "base.parquet"):
        assert "an earlier memprof summed its runs" in merge(out, shop / name, "-b", shop)


@pytest.mark.parametrize("through", [None, "merged.raw", "merged.parquet"])
@pytest.mark.parametrize(
    ("cell", "most_in_a_block", "hint"),
    [(254, 254, "cold"), (255, 255, "notcold"), (4000, 100, "cold")],
)
def test_capped_counts_give_no_cold_hint(tmp_path, save, out, through, cell, most_in_a_block, hint):
    idle = {"total_size": 16, "total_lifetime": 10**9, "max_access_count": most_in_a_block}
    heap = merge_inputs(Reading([Input(LONG1)]))
    ((module, build_id),) = ((n, m.build_id) for n, m in enumerate(heap.modules) if m.program)
    addresses = heap.locations.addresses[heap.locations_of(module)].tolist()
    made = [context(address, cells=(0, cell), **idle) for address in addresses]
    source = save(dump(made, program_id=build_id, program_size=0x7B000))
    if through:
        merge(tmp_path / through, source, "-b", CACHE)
        source = tmp_path / through
    said = merge(out, source, "-b", CACHE)
    assert {row["hotness"] for row in top(out, "--by", "context")["rows"]} == {hint}
    assert ("stopped counting at 255" in said) == (hint == "notcold")


def test_the_dumps_of_one_process_are_one_run(out):
    dumps, binary = INPUTS / "v5/dumps.raw", INPUTS / "v5/tour"
    merge(out, dumps, "-b", binary)
    once = [block["TotalSize"] for block in blocks(out)]
    merge(out, dumps, dumps, ADD_ALL, "-b", binary)
    assert once and [block["TotalSize"] for block in blocks(out)] == [2 * size for size in once]


def test_indexes_add_up_as_their_runs_do(tmp_path, out):
    indexes = [tmp_path / f"{run.stem}.profdata" for run in (LONG1, LONG2, BRIEF)]
    for index in indexes:
        merge(index, FOLDER / f"{index.stem}.raw", "-b", CACHE)
    many = ("--weighted-input", f"50,{LONG1}")
    merge(tmp_path / "runs.profdata", *many, LONG2, BRIEF, "-b", CACHE, *ONE_SECOND)
    indexes[0] = f"--weighted-input=50,{indexes[0]}"
    assert "whether 1 context is cold" in merge(out, *indexes, *ONE_SECOND)
    assert records(out) == records(tmp_path / "runs.profdata")
    merge(tmp_path / "reversed.profdata", *reversed(indexes), *ONE_SECOND)
    assert (tmp_path / "reversed.profdata").read_bytes() == out.read_bytes()


def test_a_disputed_context_has_the_means_of_its_worst_run(save, out):
    figures = [COLD | {"TotalLifetime": 900_000}, BUSY | {"TotalLifetime": 7}, BUSY]
    merge(out, *(save(index_yaml((["f"], block))) for block in figures))
    assert [(block["TotalSize"], block["TotalLifetime"]) for block in blocks(out)] == [(300, 3)]


def test_a_sum_is_not_cold_if_no_run_is(save, out):
    brief = BUSY | {"AllocCount": 100}
    dense = {"AllocCount": 1, "TotalLifetime": 10**8, "TotalLifetimeAccessDensity": 100}
    said = merge(out, save(index_yaml((["f"], brief))), save(index_yaml((["f"], BUSY | dense))))
    assert "0 of 1 context" in said


def test_copies_in_a_record_stay_apart(save, out):
    one, other = (index_yaml(*((["f"], b) for b in pair)) for pair in ([COLD, BUSY], [BUSY, COLD]))
    said = merge(out, save(one), save(other))
    assert "disagree" not in said and "1 stack is shared by cold and not-cold contexts" in said
    assert [block["TotalLifetime"] for block in blocks(out)] == [2, 600_000]


def test_an_old_index_is_rewritten_for_a_new_clang(out):
    assert "for clang 19 to 23" in merge(out, FOLDER / "tour-17.profdata")
    assert records(out) == records(FOLDER / "tour-17.profdata")


def test_a_new_index_is_rewritten_for_an_old_clang(out):
    assert "so 0 is written" in merge(out, LLVM_INDEX, "--llvm", 17)
    assert contexts(out, "-b", CACHE) == contexts(LLVM_INDEX, "-b", CACHE)
    assert top(out)["total"]["total_access_count"] is None


def test_what_is_left_out_is_said(out):
    assert "callees of its call sites and its profile of static data" in merge(
        out, FOLDER / "extras.profdata"
    )
    assert "only some of the indexes hold" in merge(out, LLVM_INDEX, FOLDER / "tour-17.profdata")


def test_an_index_and_a_run_add_up(tmp_path, out):
    merge(tmp_path / "runs.profdata", LONG1, LONG2, "-b", CACHE)
    merge(out, LONG1, "-b", CACHE)
    assert "only some of the indexes" not in merge(out, out, LONG2, "-b", CACHE)
    assert records(out) == records(tmp_path / "runs.profdata")


def test_capped_counters_are_said(save, out):
    index = save(index_yaml((["f"], BUSY | {"NumMigratedCpu": 2**31, "NumSameAllocCpu": 1})))
    assert ": capped" not in merge(out, index)
    assert "capped NumMigratedCpu at 4,294,967,295" in merge(out, index, index, ADD_ALL)
    assert (blocks(out)[0]["NumMigratedCpu"], blocks(out)[0]["NumSameAllocCpu"]) == (2**32 - 1, 2)


def test_a_profile_without_accesses_gives_no_index(out):
    heap = load(LONG1, CACHE)._heap
    accesses = measure_bits(name for name in heap.mibs.columns if "access" in name)
    heap = replace(heap, mibs=replace(heap.mibs, known=heap.mibs.known & ~np.uint64(accesses)))
    with pytest.raises(MemprofError, match="has no access counts"):
        save_heap(heap, Target(str(out), "indexed"))


def test_indexes_merge_to_yaml(tmp_path):
    merge(tmp_path / "out.yaml", LLVM_INDEX)
    assert records(tmp_path / "out.yaml") == records(LLVM_INDEX)


def test_a_count_past_32_bits_keeps_its_means(save, out):
    assert "scaled down" in merge(
        out, "--weighted-input", f"{2**33},{save(index_yaml((['f'], COLD)))}"
    )
    (block,) = blocks(out)
    assert block["TotalSize"] == 100 * 2**33
    assert block["TotalLifetime"] / block["AllocCount"] == pytest.approx(300_000)


@pytest.mark.parametrize("words", [(), ("--llvm", 17)])
def test_an_index_without_records(save, out, words):
    assert "no allocations" in merge(out, save("---\nHeapProfileRecords: []\n"), *words)
    assert memprof("show", out).text.endswith("---\n{}\n...\n")
    assert top(out)["rows"] == []


@settings(max_examples=200, derandomize=True, database=None, deadline=None)
@given(st.lists(st.lists(st.integers(0, 2), min_size=1, max_size=6), max_size=12))
def test_the_radix_array_holds_each_shared_root_once(stacks):
    words, positions = encode_stacks(Ragged.from_lists(stacks, np.int32))
    assert decode_stacks(words, positions, stack_lengths(words, positions)).to_lists() == stacks
    roots = {tuple(stack[start:]) for stack in stacks for start in range(len(stack))}
    assert np.count_nonzero(words >= 0) == len(stacks) + len(roots)
