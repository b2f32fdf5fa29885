"""Run the command line inside the test process."""

import io
import json
from contextlib import redirect_stderr, redirect_stdout
from typing import NamedTuple

from memprof.cli.main import main

ADD_ALL = "--allow-double-counting"  # for tests that give one file twice, or several dumps


class Result(NamedTuple):
    status: int
    stdout: bytes
    stderr: str

    @property
    def text(self):
        return self.stdout.decode()

    def json(self):
        return json.loads(self.stdout)


def memprof(*words, status=0):
    """Run `memprof WORDS` and assert its exit status, unless that is None."""
    out, err = io.TextIOWrapper(io.BytesIO(), encoding="utf-8"), io.StringIO()
    with redirect_stdout(out), redirect_stderr(err):
        code = main([str(word) for word in words])
    out.flush()
    assert status in (None, code), f"exit {code}: {err.getvalue()}"
    return Result(code, out.buffer.getvalue(), err.getvalue())


def refusal(*words):
    """Run a command that must be refused, and return its one line of error."""
    result = memprof(*words, status=2)
    lines = [line for line in result.stderr.splitlines() if "memprof: warning: " not in line]
    assert len(lines) == 1 and not result.stdout, result
    return lines[0]
