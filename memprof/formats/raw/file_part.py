"""A slice of a raw file that knows its offset, for error messages."""

from typing import NamedTuple

from memprof.errors import MemprofError
from memprof.schemas.raw import COUNT

_WORD = COUNT.sizeof()


class FilePart(NamedTuple):
    file: str
    offset: int
    data: memoryview

    def part(self, start: int, end: int | None = None) -> "FilePart":
        return FilePart(self.file, self.offset + start, self.data[start:end])

    def damaged(self, at: int, cause: str) -> MemprofError:
        """Return the error for damage at an offset within this part."""
        return MemprofError(
            f"damaged at byte {self.offset + at}: {cause}",
            path=self.file,
            offset=self.offset + at,
            remedy="record or copy the profile again",
        )

    def counted(self, what: str, least_size: int) -> tuple[int, "FilePart"]:
        """A section's count, and the bytes after it."""
        count = int.from_bytes(self.data[:_WORD], "little")
        room = len(self.data) - _WORD
        if count * least_size > room:
            raise self.damaged(0, f"a count of {count} {what} does not fit in {room} bytes")
        return count, self.part(_WORD)
