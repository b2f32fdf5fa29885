"""Run libipt in a thread whose stack is large enough for it.

libipt 2.2 recurses at each direct jump until a block has 65,535 instructions. In an endless
loop that takes 16 MiB, twice what a process's stack usually has.
"""

import threading
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor

_STACK_BYTES = 128 << 20  # address space; only what is used becomes memory
_setting_size = threading.Lock()  # the size is one setting for all new threads


def on_deep_stack(steps: Iterable[object]) -> None:
    """Iterate over `steps` in a thread with a large stack. Ctrl-C stops after the current step."""
    is_over = threading.Event()

    def work() -> None:
        for _ in steps:
            if is_over.is_set():
                return

    with ThreadPoolExecutor(1) as pool:
        try:
            with _setting_size:
                usual = threading.stack_size(_STACK_BYTES)
                try:
                    outcome = pool.submit(work)
                except RuntimeError as error:  # no room for the thread
                    raise MemoryError from error
                finally:
                    threading.stack_size(usual)
            outcome.result()
        finally:
            is_over.set()
