"""Read, merge and query LLVM MemProf heap profiles.

The public names are those in `__all__`, and those of `memprof.traces`. All else may change.
"""

from memprof.errors import MemprofError, MemprofWarning

TYPE_CHECKING = False  # the command line imports this package, and must not wait for typing
if TYPE_CHECKING:
    from memprof.api import Profile, diff, load
    from memprof.model.hotness import Thresholds

__all__ = ["MemprofError", "MemprofWarning", "Profile", "Thresholds", "diff", "load"]
__version__ = "0.1.0"

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module 'memprof' has no attribute {name!r}")
        from importlib import import_module

        return getattr(import_module("memprof.api"), name)

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
