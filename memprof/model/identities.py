"""Which runs a profile holds, so that a run that is given twice can be recognized."""

from typing import NamedTuple


class RunIdentity(NamedTuple):
    """One recorded process, or one dump from LLVM's runtime."""

    id: int  # 64 bits: the recorder's random token, or else a hash of the content
    weight: int = 1  # how many times the profile counts it
    progress: int = 0  # larger in a later recording of the same process

    def includes(self, other: "RunIdentity") -> bool:
        """Whether `other`, which has the same id, adds nothing to this one."""
        return self.weight >= other.weight and self.progress >= other.progress
