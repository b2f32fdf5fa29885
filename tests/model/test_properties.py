"""Random runs, merged by memprof and by a dictionary."""

import random

import numpy as np
import pytest

from memprof.formats.raw import sections
from memprof.loading import read_ahead
from memprof.model import merge, pc_stacks
from tests.support.cli import ADD_ALL, memprof
from tests.support.dumps import FIELDS, context, dump
from tests.support.profiles import load

MEASURED = list(FIELDS)[:25]
SEEDS = range(6)


def rule(name):
    if name.startswith(("total_", "num_", "alloc_count")):
        return lambda a, b: a + b
    return min if name.startswith(("min_", "alloc_timestamp")) else max


def random_runs(seed, contexts=30, version=4):
    """The contexts of each run, and its bytes."""
    rng = random.Random(seed)
    frames = [0x1100 + n for n in range(6)] + [("lib", 0x1100 + n) for n in range(3)] + [("abs", 9)]
    stacks = [rng.choices(frames, k=rng.randrange(7)) for _ in range(contexts)]
    wide = 55 if contexts < 100 else 40  # sums pass 2^53, and stay below 2^64
    runs = []
    for number in range(5):
        entries = [
            context(
                *stack,
                cells=[rng.randrange(200) for _ in range(rng.randrange(4))],
                **{name: rng.getrandbits(wide if FIELDS[name] == "Q" else 20) for name in MEASURED},
            )
            for stack in rng.sample(stacks, rng.randrange(contexts // 2, contexts))
        ]
        runs.append((entries, dump(entries, version, 1 + number, library_first=number % 2)))
    return runs


def merged(*inputs, to="raw"):
    return memprof("merge", *inputs, "--format", to, "-o", "-").stdout


def assert_is_the_sum(path, runs):
    expected = {}
    for entry in (entry for entries, _ in runs for entry in entries):
        stack = tuple(("program", f) if isinstance(f, int) else f for f in entry["stack"])
        if known := expected.get(stack):
            known |= {name: rule(name)(known[name], entry[name]) for name in MEASURED}
            longer, shorter = sorted((known["cells"], entry["cells"]), key=len, reverse=True)
            known["cells"] = [n + sum(shorter[at : at + 1]) for at, n in enumerate(longer)]
        else:
            expected[stack] = {name: entry[name] for name in MEASURED} | {
                "cells": [*entry["cells"]]
            }

    profile = load(path)
    kinds = {"01020304": "program", "abababab": "lib", "[no module]": "abs"}
    stacks, cells = {}, {}
    for frame in profile.frames().itertuples():
        stacks.setdefault(frame.context, []).append((kinds[frame.module], frame.address))
    for cell in profile.histograms().itertuples():
        cells.setdefault(cell.context, []).append(cell.access_count)
    rows = profile.contexts().to_dict("records")
    assert len(rows) == len(expected)
    for row in rows:
        found = {name: row[name] for name in MEASURED} | {"cells": cells.get(row["context"], [])}
        assert found == expected[tuple(stacks.get(row["context"], ()))]


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("to", ["raw", "snapshot"])
def test_the_written_merge_is_the_sum(save, seed, to):
    runs = random_runs(seed, version=4 + seed % 2)
    assert_is_the_sum(save(merged(*(save(data) for _, data in runs), to=to)), runs)


def test_the_bulk_paths_give_the_sum_too(save):
    runs = random_runs(0, contexts=6000)
    assert_is_the_sum(save(merged(*(save(data) for _, data in runs))), runs)


def test_runs_with_distinct_stacks_give_the_sum(save):
    runs = []
    for number in range(3):
        sizes = dict.fromkeys(MEASURED, 3 + number)
        entries = [context(0x1100 + n, **sizes) for n in range(number, 50 + 2 * number)]
        runs.append((entries, dump(entries, slide=number)))
    assert_is_the_sum([save(data) for _, data in runs], runs)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("to", ["raw", "snapshot"])
def test_order_and_grouping_change_no_byte(save, seed, to):
    paths = [save(data) for _, data in random_runs(seed)]
    expected = merged(*paths, to=to)
    random.Random(seed).shuffle(paths)
    assert merged(*paths, to=to) == expected
    assert merged(save(b"".join(path.read_bytes() for path in paths)), to=to) == expected
    for through in ("raw", "snapshot"):
        halves = [save(merged(*half, to=through)) for half in (paths[:2], paths[2:4])]
        assert merged(paths[4], save(merged(*halves, to=through)), to=to) == expected


def test_grouping_runs_of_different_programs_changes_no_byte(save):
    paths = [save(dump([context(0x1100)], program_id=bytes([n]) * 20, slide=n)) for n in (3, 2, 1)]
    for to in ("raw", "snapshot"):
        assert merged(save(merged(*paths[:2])), paths[2], to=to) == merged(*paths, to=to)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_weight_is_a_repetition(save, seed):
    one, other = [save(data) for _, data in random_runs(seed)][:2]
    assert merged(one, "--weighted-input", f"3,{other}") == merged(one, *[other] * 3, ADD_ALL)


@pytest.mark.parametrize("seed", SEEDS)
def test_equal_hashes_do_not_join_stacks(save, monkeypatch, seed):
    monkeypatch.setattr(merge, "hash_rows", lambda rows, _: (rows.lengths % 2).astype(np.uint64))
    runs = random_runs(seed)
    paths = [save(data) for _, data in runs]
    assert_is_the_sum(paths, runs)
    assert load(paths).contexts().context.is_unique
    assert merged(*paths) == merged(*paths[::-1])


@pytest.mark.parametrize("seed", SEEDS)
def test_the_paths_for_large_files_change_no_byte(save, monkeypatch, seed):
    runs = [data for _, data in random_runs(seed)]
    paths = [save(data) for data in (*runs, runs[0] + runs[1] + runs[2], runs[0])]
    paths.append(ADD_ALL)
    expected = merged(*paths)
    monkeypatch.setattr(merge, "FEWEST_TO_RECOGNIZE", 0)
    monkeypatch.setattr(read_ahead, "LARGE_FILE", 0)
    monkeypatch.setattr(pc_stacks, "PART_STACKS", 4)
    monkeypatch.setattr(sections, "_PART_WORDS", 7)
    assert merged(*paths) == merged(*paths[::-1]) == expected


def test_stacks_that_only_look_known_stay_apart(save, monkeypatch):
    """Their depths, their places in the file and the low bits of their PCs are all the same."""
    monkeypatch.setattr(merge, "FEWEST_TO_RECOGNIZE", 0)
    lookalikes = [0x1100, 0x2100, ("lib", 0x1100), ("abs", 0x100), ("abs", 2**64 - 1)]
    paths = [
        save(dump([context(0x1200, frame, total_size=1), context(0x1300, total_size=2)], slide=n))
        for n, frame in enumerate(lookalikes * 2)
    ]
    assert sorted(load(paths).contexts().total_size) == [2] * 5 + [20]
