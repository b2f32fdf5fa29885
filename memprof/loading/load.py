"""Paths and binaries in, the true profile out."""

from collections.abc import Iterable

from memprof.loading.collect import Collected, Collector
from memprof.loading.inputs import Input, describe, expand_folders
from memprof.loading.naming import attach_binaries
from memprof.progress import progress
from memprof.symbols.binaries import Binaries


def collect(inputs: list[Input], keep_going: bool = False) -> Collected:
    """Merge the inputs, whose folders have been expanded."""
    collector = Collector(keep_going)
    with progress("merging", len(inputs), " files") as advance:
        for item in inputs:
            collector.add(item)
            advance(1)
    collector.ledger.require_data()
    return collector.result()


def finish(collected: Collected, name: str, binaries: Binaries, with_names: bool) -> Collected:
    """Attach the binaries, and say all that the ledger holds."""
    heap, ledger = collected
    heap = attach_binaries(heap, binaries, with_names)
    binaries.check_used(name)
    ledger.report(heap.total_size)
    ledger.report_faults()
    return Collected(heap, ledger)


def load_heap(
    inputs: Iterable[Input],
    binaries: Binaries,
    *,
    keep_going: bool = False,
    with_names: bool = True,
    output: str | None = None,
) -> Collected:
    """`output` is the command's own file, which a folder among the inputs may hold."""
    files = expand_folders(inputs, output)
    return finish(collect(files, keep_going), describe(files), binaries, with_names)
