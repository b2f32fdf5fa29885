"""Folded stacks and CSV."""

import csv
import io
from collections import Counter

import pandas as pd
import pytest

from tests.report import profiles
from tests.report.profiles import BASE, ODD_FILE, ODD_NAMES, SHOP, UNNAMED, snapshot, top, tour
from tests.support import cli
from tests.support.profiles import load


def export(profile, kind):
    return cli.memprof("export", *profile, "--format", kind, "-o", "-")


def folded(text):
    lines = [line.rpartition(" ") for line in text.splitlines()]
    stacks = {tuple(stack.split(";")): int(size) for stack, _, size in lines}
    assert len(stacks) == len(lines)
    return stacks


def records(profile):
    return list(csv.DictReader(io.StringIO(export(profile, "csv").text)))


@pytest.mark.parametrize("profile", [SHOP, UNNAMED, tour("v1"), tour("v5")])
def test_folded_stacks_are_the_contexts(profile):
    expected = Counter()
    for row in top(profile, "--by", "context")["rows"]:
        from_site = row["stack"][row["stack"].index(row["name"]) :]
        expected[tuple(reversed(from_site))] += row["total_size"]
    assert folded(export(profile, "folded").text) == expected


def test_folded_names_stay_one_frame(tmp_path):
    result = export(snapshot(tmp_path, profiles.with_odd_names), "folded")
    stacks, plain = folded(result.text), folded(export([BASE], "folded").text)
    shapes = [sorted((len(s), size) for s, size in some.items()) for some in (stacks, plain)]
    assert shapes[0] == shapes[1]
    names = {name for stack in stacks for name in stack}
    assert {r'a\x3bb "quoted", {{ 7 * 7 }} größe', r"line\nbreak\x2012"} <= names
    assert "2 names would break" in result.stderr


def test_folded_without_frames_or_contexts(tmp_path):
    stacks = folded(export(snapshot(tmp_path, profiles.without_frames), "folded").text)
    assert ("[no frames]",) in stacks
    assert sum(stacks.values()) == top([BASE])["total"]["total_size"]
    assert export(snapshot(tmp_path, profiles.without_contexts), "folded").text == ""


def test_csv_is_the_contexts_table():
    expected = load(BASE).contexts()
    table = pd.read_csv(io.StringIO(export([BASE], "csv").text), dtype=expected.dtypes.to_dict())
    pd.testing.assert_frame_equal(table, expected)


def test_csv_follows_the_thresholds():
    cold = [int(row["total_size"]) for row in records(SHOP) if row["hotness"] == "cold"]
    assert sum(cold) == top(SHOP, "--cold")["total"]["total_size"] > 0


def test_csv_leaves_missing_values_empty():
    rows = records(tour("v1"))
    assert {row[key] for row in rows for key in ("hotness", "total_access_density")} == {""}


def test_csv_holds_no_formula(tmp_path):
    odd = snapshot(tmp_path, profiles.with_odd_names)
    rows = records(odd)
    sites = {row["site"] for row in rows}
    assert {ODD_NAMES["store_fill"], "'" + ODD_NAMES["plugin_main"]} <= sites
    assert f"'{ODD_FILE}" in {row["file"] for row in rows}
    assert not any(cell.startswith(tuple("=+-@")) for row in rows for cell in row.values())
    assert "formula" in export(odd, "csv").stderr


def test_empty_csv_has_its_header(tmp_path):
    text = export(snapshot(tmp_path, profiles.without_contexts), "csv").text
    assert text.splitlines() == export([BASE], "csv").text.splitlines()[:1]
