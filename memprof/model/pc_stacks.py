"""A dump's stacks of absolute PCs, viewed in the file's bytes until they must be converted."""

from collections.abc import Iterator

from memprof.base.arrays import U64, Array, Index
from memprof.base.arrays.interning import factorize_spans
from memprof.base.arrays.pages import in_parts
from memprof.base.arrays.ragged import Ragged, by_length, read_spans

PART_STACKS = 1 << 18


class PcStacks:
    """Stack `i` is `words[starts[i]:][:lengths[i]]`, leaf first."""

    def __init__(self, words: U64, starts: Index, lengths: Index) -> None:
        self.lengths = lengths
        self._words, self._starts = words, starts
        self._pcs: U64 | None = None  # once numbered, the words are positions in these

    @classmethod
    def of_numbered(cls, pcs: U64, stacks: Ragged) -> "PcStacks":
        made = cls(stacks.values, stacks.starts, stacks.lengths)
        made._pcs = pcs
        return made

    def __len__(self) -> int:
        return len(self.lengths)

    def numbered(self) -> tuple[U64, Ragged]:
        """Return the distinct PCs, and the stacks as int32 positions in them.

        After this, the file's bytes are no longer referenced.
        """
        if self._pcs is None:
            self._pcs, stacks = factorize_spans(self._words, self._starts, self.lengths)
            self._words, self._starts = stacks.values, stacks.starts
        return self._pcs, Ragged.from_lengths(self._words, self.lengths)

    def take(self, rows: Index) -> "PcStacks":
        if self._pcs is None:
            return PcStacks(self._words, self._starts[rows], self.lengths[rows])
        return PcStacks.of_numbered(self._pcs, self.numbered()[1].take(rows))

    def parts(self) -> Iterator[slice]:
        """Yield slices of the stacks, small enough to keep temporary arrays small."""
        return in_parts(len(self), PART_STACKS, self._words)

    def blocks(self) -> Iterator[tuple[Index, Array]]:
        """All non-empty stacks, as (their numbers, a matrix of their PCs) of one length each."""
        for length, rows in by_length(self.lengths):
            matrix = read_spans(self._words, self._starts[rows], length)
            yield rows, matrix if self._pcs is None else self._pcs[matrix]
