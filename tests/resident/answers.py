"""Short ways to ask about the resident memory in a snapshot."""

import pytest

from tests.support.cli import memprof
from tests.support.profiles import top

MIB = 1 << 20


def rss(path, *words):
    document = memprof("rss", path, "--json", *words).json()
    for each in (document, *document["processes"]):
        assert sum(filter(None, each["parts"].values())) == each["rss"]
    return document


def by_site(path, column, *words):
    return {row["name"]: row[column] for row in top(path, *words)["rows"] if row[column]}


def mib(size, slack=0.5):
    return pytest.approx(size * MIB, abs=slack * MIB)
