"""XRay logs as data frames: `load(log, binary).calls()`."""

from memprof.traces.xray.log import Log, load

__all__ = ["Log", "load"]
