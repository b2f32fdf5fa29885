"""Derive numpy dtypes from construct layouts, so that each record is declared only once."""

from typing import Any

import numpy as np
from construct import Construct, FormatField, Struct


def dtype_of(layout: Struct) -> np.dtype[np.void]:
    """The packed record dtype of a fixed-size `Struct`. Unnamed members are padding."""
    names, formats, offsets, size = [], [], [], 0
    for member in layout.subcons:
        if member.name:
            names.append(member.name)
            formats.append(_format_of(member))
            offsets.append(size)
        size += member.sizeof()
    return np.dtype({"names": names, "formats": formats, "offsets": offsets, "itemsize": size})


def _format_of(member: Construct) -> np.dtype[Any]:
    inner = member
    while hasattr(inner, "subcon") and inner.subcon.sizeof() == member.sizeof():
        inner = inner.subcon
    if isinstance(inner, Struct):
        return dtype_of(inner)
    if isinstance(inner, FormatField):
        order, code = inner.fmtstr
        kind = "f" if code in "efd" else "i" if code.islower() else "u"
        return np.dtype(f"{order}{kind}{inner.length}")
    return np.dtype(f"V{member.sizeof()}")  # not "S", which strips trailing zero bytes
