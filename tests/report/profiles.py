"""The fixtures as command-line words, and odd profiles made from them."""

from dataclasses import replace

import numpy as np

from memprof.base.arrays.ragged import Ragged
from memprof.loading.loader import merge_inputs
from memprof.loading.reading import Reading
from memprof.model.merge import merge_heaps
from memprof.saving import Target, save_heap
from tests.support.cli import memprof
from tests.support.toolchain import INPUTS

BASE, NEXT = INPUTS / "shop/base.parquet", INPUTS / "shop/next.parquet"
THRESHOLDS = ("--cold-lifetime", 1, "--hot-density", 50)  # the shop then has every hotness
SHOP = (INPUTS / "shop/runs", "-b", INPUTS / "shop", *THRESHOLDS)
UNNAMED = (INPUTS / "shop/runs",)
SERVICE = (INPUTS / "probe/service.parquet",)  # with the probe
ORDERS = (INPUTS / "fields/orders.parquet",)  # with types and histograms
ODD_NAMES = {
    "store_fill": '</script><script>window.broken=1</script><img src="x.png"><!--',
    "plugin_main": "=cmd|' /C calc'!A0",
    "store_setup": 'a;b "quoted", {{ 7 * 7 }} größe',
    "main": "line\nbreak 12",
}
ODD_FILE = "@</script><b>dir/file.c"


def tour(folder):
    return (INPUTS / folder / "basic.raw", "-b", INPUTS / folder)


def top(profile, *words):
    return memprof("top", *profile, "-n", 0, "--json", *words).json()


def snapshot(folder, change, original=BASE):
    """A snapshot, after `change` has made another heap of it."""
    path = folder / "changed.parquet"
    heap = merge_inputs(Reading.of([str(original)]))
    save_heap(merge_heaps(change(heap)), Target(str(path), "snapshot"))
    return (path,)


def index(folder):
    """An indexed profile, which has no access counts, and the binary that names it."""
    path, binary = folder / "tour.memprofdata", INPUTS / "v5/tour"
    memprof("merge", *tour("v5"), "--format", "indexed", "-o", path)
    return (path, "-b", binary)


def with_odd_names(heap):
    def renamed(frame):
        if frame.function not in ODD_NAMES:
            return frame
        return frame._replace(function=ODD_NAMES[frame.function], file=ODD_FILE)

    chains = tuple(tuple(map(renamed, chain)) for chain in heap.locations.chains)
    modules = tuple(replace(m, name="<i>shop") if m.program else m for m in heap.modules)
    return replace(heap, modules=modules, locations=replace(heap.locations, chains=chains))


def without_contexts(heap):
    none = np.arange(0)
    return replace(
        heap, ids=heap.ids[none], stacks=heap.stacks.take(none), mibs=heap.mibs.take(none)
    )


def without_frames(heap):
    """The first context loses its whole stack."""
    return replace(heap, stacks=heap.stacks.keep(heap.stacks.row_of_values() > 0))


def with_deep_stacks(heap):
    """Every stack gains some callers of its own, and then a hundred that all share."""
    seeded, count = np.random.default_rng(1), len(heap.locations)
    shared = seeded.integers(count, size=100).tolist()
    rows = [
        [*stack, *seeded.integers(count, size=seeded.integers(300)).tolist(), *shared]
        for stack in heap.stacks.to_lists()
    ]
    return replace(heap, stacks=Ragged.from_lists(rows, np.int32))


def with_sizes(size):
    def change(heap):
        columns = {**heap.mibs.columns, "total_size": np.full(len(heap), size, np.uint64)}
        return replace(heap, mibs=replace(heap.mibs, columns=columns))

    return change
