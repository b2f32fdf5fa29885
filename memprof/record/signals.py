"""The signals that `run` gets while the program runs."""

import signal
import subprocess
from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from typing import NamedTuple

_DELIVERY_SECONDS = 0.05


class Received(NamedTuple):
    number: int
    reached_group: bool  # as Ctrl-C does; then the program has it already


class SignalInbox(ExitStack):
    """Holds signals back, so that none of them loses the recording."""

    def __enter__(self) -> "SignalInbox":
        self._numbers: deque[int] = deque()
        for number in (
            signal.SIGINT,
            signal.SIGTERM,
            signal.SIGHUP,
            signal.SIGQUIT,
            signal.SIGUSR1,
        ):
            if signal.getsignal(number) != signal.SIG_IGN:  # the program inherits that, as of nohup
                self.callback(signal.signal, number, signal.signal(number, self._keep))
        self._is_saving = False
        self.witness = self._new_witness()
        self.callback(self._dismiss_witness)
        return self

    def take(self) -> Iterator[Received]:
        while self._numbers:
            with suppress(subprocess.TimeoutExpired):
                self.witness.wait(_DELIVERY_SECONDS)
            numbers = dict.fromkeys(self._numbers.popleft() for _ in range(len(self._numbers)))
            ending = self.witness.returncode
            if ending is not None:
                self._dismiss_witness()
                self.witness = self._new_witness()
            yield from (Received(number, ending == -number) for number in numbers)

    def begin_saving(self) -> None:
        """From now on, only an insistent Ctrl-C or SIGTERM ends `run`."""
        self._numbers.clear()
        self._is_saving = True

    def _keep(self, number: int, _: object) -> None:
        is_insistent = number in (signal.SIGINT, signal.SIGTERM) and number in self._numbers
        if self._is_saving and is_insistent:
            raise SystemExit(128 + number)
        self._numbers.append(number)

    @staticmethod
    def _new_witness() -> "subprocess.Popen[bytes]":
        """A signal does not say whether it went to the whole process group. This dies if it did."""
        return subprocess.Popen(
            ["/bin/sh", "-c", "ulimit -c 0; read line"],
            env={},
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )

    def _dismiss_witness(self) -> None:
        self.witness.communicate()
