"""Paths and binaries in, the true profile out."""

from collections.abc import Iterable, Sequence

from memprof.loading.collect import Collected, Collector
from memprof.loading.inputs import Input, describe, expand_folders
from memprof.loading.naming import attach_binaries
from memprof.model.heap import Heap
from memprof.symbols.binaries import Binaries


def collect(inputs: list[Input], keep_going: bool = False) -> Collected:
    """Merge the inputs, whose folders have been expanded."""
    collector = Collector(keep_going)
    collector.add_all(inputs)
    return collector.result()


def finish(collected: Collected, name: str, binaries: Binaries, with_names: bool) -> Heap:
    """Attach the binaries, and say what the ledger holds. Its faults are left for the last word."""
    heap = attach_binaries(collected.heap, binaries, with_names)
    binaries.check_used(name)
    collected.ledger.report(heap.total_size)
    return heap


def load_heaps(
    sides: Sequence[Iterable[Input]],
    binaries: Binaries,
    keep_going: bool = False,
    output: str | None = None,
) -> list[Heap]:
    """Merge and name each side's inputs. The binaries may belong to any side.

    `output` is the command's own file, which a folder among the inputs may hold.
    """
    files = [expand_folders(inputs, output) for inputs in sides]
    collected = [collect(side, keep_going) for side in files]
    heaps = [attach_binaries(side.heap, binaries) for side in collected]
    binaries.check_used(describe([file for side in files for file in side]))
    for heap, ledger in collected:
        ledger.report(heap.total_size)
        ledger.report_faults()
    return heaps
