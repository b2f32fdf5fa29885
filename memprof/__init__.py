"""Read, merge and query LLVM MemProf heap profiles.

The public names are those in `__all__`, and those of `memprof.traces`. All else may change.
"""

from memprof.base.version import VERSION
from memprof.errors import MemprofError, MemprofWarning

TYPE_CHECKING = False  # the command line imports this package, and must not wait for typing
if TYPE_CHECKING:
    from memprof.analysis.tables.hotness import Thresholds
    from memprof.api.profile import Profile, diff, load

__all__ = ["MemprofError", "MemprofWarning", "Profile", "Thresholds", "diff", "load"]
__version__ = VERSION

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module 'memprof' has no attribute {name!r}")
        from importlib import import_module

        return getattr(import_module("memprof.api.profile"), name)

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
