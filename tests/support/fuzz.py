"""Damage sound files with hypothesis; a parser may answer only with a result or a MemprofError.

By default a round is short and seeded. `FUZZ_SECONDS=600 pytest tests/fuzz` gives each test
that long, with fresh seeds.
"""

import os
import resource
import signal
import time
import warnings
from contextlib import contextmanager, suppress
from pathlib import Path

from hypothesis import HealthCheck, given, seed, settings
from hypothesis import strategies as st

from memprof import MemprofError, MemprofWarning

CPU_SECONDS_PER_CASE = 20
MEMORY_PER_CASE = 2 << 30
EDGES = (0, 1, 2, 7, 8, 0x7F, 0x80, 0xFF, 0xFFFF, 2**31 - 1, 2**32 - 1, 2**32, 2**63, 2**64 - 1)


def damage(data, random, regions):
    """A few edits, each somewhere in one of the (start, end) regions."""
    data = bytearray(data)
    for _ in range(random.choice((1, 1, 2, 3, 8))):
        start, end = random.choice(regions)
        at = random.randrange(start, max(end, start + 1))
        width = random.choice((1, 1, 2, 4, 8))
        at -= (at - start) % width
        kind = random.randrange(20)
        if kind == 0:
            del data[at:]
        elif kind == 1:
            del data[at : at + width]
        elif kind == 2:
            data[at:at] = random.randbytes(width)
        elif kind < 5:
            source = random.randrange(start, max(end, start + 1))
            data[at : at + 4 * width] = data[source : source + 4 * width]
        else:
            near = int.from_bytes(data[at : at + width], "little") + random.randint(-9, 9)
            value = random.choice((random.choice(EDGES), near, random.getrandbits(64)))
            data[at : at + width] = (value % 256**width).to_bytes(width, "little")
    return bytes(data)


def fuzz(samples, parse, regions=lambda data: [(0, len(data))], examples=150):
    """Call `parse(damaged bytes)` for damaged copies of the `samples` (bytes).

    `regions(sample)` lists the byte ranges that are worth damaging.
    """
    targets = [regions(sample) for sample in samples]
    seconds = float(os.environ.get("FUZZ_SECONDS", 0))
    deadline = time.monotonic() + seconds

    def one_round(number):
        @seed(number)
        @settings(
            max_examples=examples,
            deadline=None,
            database=None,
            suppress_health_check=list(HealthCheck),
        )
        @given(st.integers(0, len(samples) - 1), st.randoms(use_true_random=True))
        def case(index, random):
            data = damage(samples[index], random, targets[index])
            with _bounded(), warnings.catch_warnings(), suppress(MemprofError):
                warnings.simplefilter("ignore", MemprofWarning)
                parse(data)

        case()

    one_round(0)
    while time.monotonic() < deadline:
        one_round(time.time_ns())


@contextmanager
def _bounded():
    """Turn a hang into an AssertionError and runaway memory into a MemoryError."""

    def hang(*_):
        raise AssertionError(f"no answer after {CPU_SECONDS_PER_CASE} s of CPU")

    limits = resource.getrlimit(resource.RLIMIT_AS)
    handler = signal.signal(signal.SIGPROF, hang)
    signal.setitimer(signal.ITIMER_PROF, CPU_SECONDS_PER_CASE)
    with suppress(OSError):  # no /proc: run without the memory cap
        mapped = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (mapped + MEMORY_PER_CASE, limits[1]))
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, handler)
        resource.setrlimit(resource.RLIMIT_AS, limits)
