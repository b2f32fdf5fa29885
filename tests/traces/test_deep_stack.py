import signal
import threading
import time

import pytest

from memprof.traces.pt.deep_stack import on_deep_stack


def test_all_steps_share_one_other_thread():
    threads = []
    on_deep_stack(threads.append(threading.current_thread()) for _ in range(3))
    assert len(threads) == 3 and len({*threads, threading.current_thread()}) == 2


def test_a_signal_leaves_the_other_steps_undone():
    def interrupt(*_):
        raise KeyboardInterrupt

    def step(number):
        if number == 5:
            signal.pthread_kill(threading.main_thread().ident, signal.SIGUSR1)
        time.sleep(0.01)

    numbers, usual = iter(range(3000)), signal.signal(signal.SIGUSR1, interrupt)
    try:
        with pytest.raises(KeyboardInterrupt):
            on_deep_stack(map(step, numbers))
    finally:
        signal.signal(signal.SIGUSR1, usual)
    assert list(numbers)
