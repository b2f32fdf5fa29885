"""A stack that libipt cannot overflow.

libipt 2.2 recurses at each direct jump until a block has 65,535 instructions. In code that loops
for ever that takes 16 MiB, twice what a process's stack usually has.
"""

import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Result = TypeVar("Result")

_STACK_BYTES = 128 << 20  # address space; only what is used becomes memory
_setting_size = threading.Lock()  # the size is one setting for all new threads


def on_deep_stack(work: Callable[[], Result]) -> Result:
    with ThreadPoolExecutor(1) as pool:
        with _setting_size:
            usual = threading.stack_size(_STACK_BYTES)
            try:
                outcome = pool.submit(work)
            except RuntimeError as error:  # no room for the thread
                raise MemoryError from error
            finally:
                threading.stack_size(usual)
        return outcome.result()
