"""The warning that marks the figures of a sampled profile as estimates, whatever the output."""

from typing import TYPE_CHECKING

from memprof.base.notices import Notice
from memprof.base.units import human_bytes

if TYPE_CHECKING:  # `run` imports this module before its program starts, so it must not load numpy
    from memprof.model.origin import HeapOrigin

SAMPLED = "sampled"  # the kind of notice


def sampling_notices(name: str, origin: "HeapOrigin") -> list[Notice]:
    if not origin.sampled:
        return []
    size = human_bytes(origin.sampled)
    if origin.mixes_sampling:
        message = (
            f"mixes runs that were sampled (--sample, up to {size}) with runs that were exact or "
            "sampled at another size, so all its figures are estimates"
        )
    else:
        message = f"was sampled (one block for each {size}), so its figures are estimates"
    return [Notice(f"{name}: {message}", SAMPLED)]
