"""Which row each context belongs to, and the columns that name the rows."""

from typing import NamedTuple

import numpy as np

from memprof.analysis.sites.attribution import Attribution
from memprof.analysis.sites.grouping import BY_FRAME, GROUPINGS, group_frames, largest_frames
from memprof.analysis.sites.names import readable
from memprof.analysis.sites.processes import process_labels
from memprof.analysis.table import Column, Labels, Lists, Numbers, Table, require_choice
from memprof.analysis.tables.columns import place_columns
from memprof.analysis.tables.type_names import type_labels
from memprof.base.arrays import Array, Index, first_positions
from memprof.base.arrays.ragged import Ragged

# The groupings whose rows are no frames. Each gives their names, and the row of each context.
LABELLED = {"type": type_labels, "process": process_labels}


class Rows(NamedTuple):
    """Contexts grouped into the rows of a table."""

    names: Table  # a row for every group, those with no context too
    members: Index  # the group of each of the contexts
    frames: Index | None  # the frame that describes each group


def folded_column(attribution: Attribution, frames: Index) -> dict[str, Column]:
    """Return a column with the other functions that share each frame's code, if the linker folded
    any."""
    if not attribution.flags("folded_with").any():
        return {}
    others = [frame.folded_with for frame in attribution.frames]
    names = [readable(name) for some in others for name in some]
    lists = Ragged.from_lengths(np.arange(len(names)), np.array(list(map(len, others))))
    return {"folded_with": Lists(lists.take(frames), names)}


def rows_of(attribution: Attribution, by: str, contexts: Index, sizes: Array) -> Rows:
    """Group some contexts. A group is named after what has most of the `sizes` in it."""
    require_choice(by, GROUPINGS, "grouping")
    if by in LABELLED:
        names, (labels,) = LABELLED[by](attribution.heap)
        return Rows(Table({"name": names}), labels[contexts], None)
    sites = attribution.sites
    if by == "context":
        columns: dict[str, Column] = {
            "name": attribution.labels("function").take(sites),
            **place_columns(attribution, sites),
            "context": Numbers(attribution.heap.ids),
        }
        return Rows(Table(columns), contexts, sites)

    count, group_of_frame = group_frames(attribution, by)
    members = group_of_frame[sites[contexts]]
    frames = largest_frames(attribution, members, count, sites[contexts], sizes)
    frames = np.where(frames >= 0, frames, first_positions(group_of_frame, count))
    columns = {"name": Labels.of(BY_FRAME[by].name(attribution.frames[f]) for f in frames.tolist())}
    if by == "line":
        columns["function"] = attribution.labels("function").take(frames)
    if by in ("function", "line"):
        columns |= place_columns(attribution, frames)
    elif by == "file":
        columns["module"] = attribution.labels("module").take(frames)
    return Rows(Table(columns), members, frames)
