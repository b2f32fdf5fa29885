"""A state machine that skips the attribute values of many entries at once."""

from collections.abc import Sequence

import numpy as np

from memprof.base.arrays import Index
from memprof.symbols.dwarf.bulk import Bytes
from memprof.symbols.dwarf.forms import Route, Stride, Varying

STUCK = 1 << 40  # is added to an offset at a value that only the reader of one entry can pass
_MAX_STEPS = 32  # a step takes a byte of a number or a string, or a whole short block

_BYTE = np.arange(256)
# By kind of value and by byte: whether the value ends with this step, and the size of the step.
_ENDS = np.ones((len(Varying), 256), bool)
_ENDS[Varying.NUMBER], _ENDS[Varying.STRING] = _BYTE < 0x80, _BYTE == 0
_STEPS = np.ones((len(Varying), 256), np.intp)
_STEPS[Varying.BLOCK] = np.where(_BYTE < 0x80, 1 + _BYTE, STUCK)
_STEPS[Varying.OTHER] = STUCK


class Skipper:
    """Skips values along the routes that it was given. A route of None always ends at STUCK."""

    def __init__(self, routes: Sequence[Route | None]) -> None:
        states: dict[tuple[Stride, ...], int] = {(): 0}
        rows = [(0, 0, 0)]  # the kind of value, the bytes after it, and the next state

        def state_of(strides: tuple[Stride, ...]) -> int:
            if strides not in states:
                rows.append((*strides[0], state_of(strides[1:])))
                states[strides] = len(rows) - 1
            return states[strides]

        starts = [(route[0], state_of(route[1])) if route else (STUCK, 0) for route in routes]
        self._leads, first_states = np.array(starts, np.intp).reshape(-1, 2).T.copy()
        self._first_states = first_states * 256
        kinds, sizes, following = np.array(rows, np.intp).T
        ends = _ENDS[kinds]
        self._steps = (_STEPS[kinds] + ends * sizes[:, None]).ravel()
        itself = np.arange(len(rows))
        self._following = np.where(ends, following[:, None], itself[:, None]).ravel() * 256

    def __call__(self, data: Bytes, starts: Index, routes: Index) -> Index:
        """The offset at which each route ends, or one of at least STUCK."""
        ends: Index = starts + self._leads.take(routes)
        states = self._first_states.take(routes)
        going = (states > 0).nonzero()[0]
        states = states.take(going)
        for _ in range(_MAX_STEPS):
            if not len(going):
                return ends
            offsets = ends.take(going)
            states += data.take(offsets, mode="clip")
            ends[going] = offsets + self._steps.take(states)
            states = self._following.take(states)
            unfinished = (states > 0).nonzero()[0]
            going, states = going.take(unfinished), states.take(unfinished)
        ends[going] = STUCK
        return ends
