"""Intel PT traces saved by LLDB, as data frames: `load(bundle).events()`."""

from memprof.traces.pt.trace import Trace, load

__all__ = ["Trace", "load"]
