"""The committed fixtures, and short ways to ask about a profile."""

import re
import warnings

import memprof as package
from tests.support.cli import memprof
from tests.support.toolchain import INPUTS

SHOP = INPUTS / "shop"
RUNS = sorted((SHOP / "runs").iterdir())
TOUR, BASIC = INPUTS / "v5/tour", INPUTS / "v5/basic.raw"

# What one run of inputs/src/shop.cpp allocates: function, (allocations, bytes).
SHOP_SITES = {
    "store_fill": (200, 600_000),
    "load_orders()": (1000, 400_000),
    "reserve_spare()": (1, 50_000),
    "open_archive()": (1, 30_000),
    "clerk(void*)": (6, 12_000),
    "containers()": (11, 8240),
    "plugin_main": (7, 6300),
    "descend(int)": (5, 320),
}


def load(*arguments, **options):
    """`memprof.load`, without its warnings."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", package.MemprofWarning)
        return package.load(*arguments, **options)


def top(*words):
    return memprof("top", *words, "--json", "-n", 0).json()


def sites(document):
    return {row["name"]: (row["alloc_count"], row["total_size"]) for row in document["rows"]}


def masked(text):
    """LLVM's YAML without the one line that holds a pointer of its own process."""
    return re.sub(rb"(?m)^( +AccessHistogram:) \d+$", rb"\1", text)
