"""What is counted for each context. To add a column to the merge and the snapshot, add it here."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from memprof.errors import MemprofError
from memprof.schemas.mib import MEASURED_FIELDS


class Measure(NamedTuple):
    column: str
    name: str  # for messages
    rule: Literal["sum", "min", "max"]
    bit: int  # in a row's mask of the measures that it knows


MIB_MEASURES = tuple(Measure(f.column, f.name, f.rule, f.tag) for f in MEASURED_FIELDS if f.rule)
# No field of LLVM's. Their bits count down from the top, clear of its tags.
_OWN_COLUMNS = (
    *("peak_size", "peak_count", "live_size", "live_count"),
    *("mapped_size", "pinned_size", "leaked_size", "leaked_count"),
    *("lost_size", "dragged_size"),
)
OWN_MEASURES = tuple(
    Measure(column, column, "sum", 63 - number) for number, column in enumerate(_OWN_COLUMNS)
)
# Bytes at the ends of blocks that nothing wrote or read. Only a `flags --fields` build has it.
SPARE_SIZE = Measure("spare_size", "spare_size", "sum", 40)
# The extremes of the runs' means; see `model.run_extremes`.
MAX_RUN_DENSITY = Measure("max_run_density", "max_run_density", "max", 41)
MIN_RUN_LIFETIME = Measure("min_run_lifetime", "min_run_lifetime", "min", 42)
OPTIONAL_MEASURES = (*OWN_MEASURES, SPARE_SIZE, MAX_RUN_DENSITY, MIN_RUN_LIFETIME)
MEASURES = {measure.column: measure for measure in (*MIB_MEASURES, *OPTIONAL_MEASURES)}
ACCESS_COLUMNS = tuple(column for column in MEASURES if "access" in column)


def measure_bits(columns: Iterable[str]) -> int:
    """Return the bit mask of these columns."""
    return sum(1 << MEASURES[column].bit for column in set(columns))


def overflow(what: str) -> MemprofError:
    """Return the error for a sum that does not fit 64 bits."""
    return MemprofError(
        f"{what} of one context passes 2^64",
        remedy="use smaller weights, or record the profile again if it is damaged",
    )
