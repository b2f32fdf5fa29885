"""A script that demangles a name a line, and dies rather than spend much on one.

Its argument is the folder that holds pycxxfilt. An empty answer means "leave the name as it is".
"""

import resource
import signal
import sys
from contextlib import suppress

MAX_CHARACTERS = 1 << 20
CPU_SECONDS_PER_NAME = 0.25
MEMORY_BYTES = 512 << 20


def main() -> None:
    sys.path.append(sys.argv[1])
    import pycxxfilt

    for limit, value in ((resource.RLIMIT_CORE, 0), (resource.RLIMIT_AS, MEMORY_BYTES)):
        with suppress(ValueError, OSError):  # already lower, or not supported
            resource.setrlimit(limit, (value, value))
    signal.signal(signal.SIGPROF, signal.SIG_DFL)
    for line in sys.stdin.buffer:
        signal.setitimer(signal.ITIMER_PROF, CPU_SECONDS_PER_NAME)
        text = ""
        with suppress(ValueError):
            text = pycxxfilt.demangle(line[:-1].decode()) or ""
        if len(text) > MAX_CHARACTERS or "\n" in text:
            text = ""
        sys.stdout.buffer.write(text.encode() + b"\n")
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    main()
