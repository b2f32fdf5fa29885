"""A page or an export cannot be read back, so it must never replace what it was made from."""

import os
from collections.abc import Iterable

from memprof.errors import MemprofError
from memprof.formats.atomic import require_writable


def require_target(output: str, inputs: Iterable[str]) -> None:
    """Refuse a bad output before the inputs are read."""
    if output == "-":
        return
    if os.path.isdir(output) or not os.path.exists(output):
        require_writable(output)
    elif any(os.path.isfile(path) and os.path.samefile(path, output) for path in inputs):
        raise MemprofError(f"{output}: is an input too, and would be lost; give -o another name")
