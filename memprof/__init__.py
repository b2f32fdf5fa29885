"""Read, merge and query LLVM MemProf heap profiles."""

from memprof.errors import MemprofError, MemprofWarning

__all__ = ["MemprofError", "MemprofWarning"]
__version__ = "0.1.0"
