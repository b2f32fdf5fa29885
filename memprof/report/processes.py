"""Let the page choose processes by name."""

from dataclasses import replace

import numpy as np

from memprof.analysis.sites.processes import process_labels, split_by_process
from memprof.report.stacks import DIRECT, Modes, StackTable, measured_columns


def by_process_name(modes: Modes, table: StackTable) -> tuple[list[str], StackTable]:
    """Return the process names, largest first, and the table with a row for each context and name.

    A row keeps its context's findings, type and histogram. With one name, nothing changes.
    """
    shares = modes[DIRECT].heap.shares
    if shares is None:
        return [], table
    split = {mode: split_by_process(attribution) for mode, attribution in modes.items()}
    labels, (codes,) = process_labels(split[DIRECT].heap)
    used = np.unique(codes)
    if len(used) < 2:
        return [], table
    widths, sums, lacks = measured_columns(split)
    sizes = np.bincount(codes, widths.get("peak_size", widths["total_size"]).astype(float))
    ranked = used[np.argsort(-sizes[used], kind="stable")]
    ranks = np.zeros(len(sizes), np.int64)
    ranks[ranked] = np.arange(len(ranked))
    rows = table.take(shares.members.row_of_values())
    traits = rows.traits | lacks | {"program": ranks[codes]}
    names = [labels.names[code] for code in ranked.tolist()]
    return names, replace(rows, widths=widths, sums=sums, traits=traits)
