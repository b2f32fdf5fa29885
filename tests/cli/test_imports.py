"""What a command pays for before it starts."""

import os
import subprocess
import sys

import pytest

from tests.support.profiles import SHOP

SNAPSHOT = SHOP / "base.parquet"


@pytest.mark.parametrize(
    "words",
    [
        *([command] for command in ("show", "info", "top", "merge", "check", "report")),
        ["diff", SNAPSHOT],
        *(["export", "--format", form] for form in ("csv", "pprof", "folded")),
    ],
    ids=lambda words: words[-1] if words[0] == "export" else words[0],
)
def test_commands_do_not_load_pandas(words):
    code = (
        "import sys; from memprof.cli.main import main; sys.exit(main() or 'pandas' in sys.modules)"
    )
    command = [sys.executable, "-c", code, *words, SNAPSHOT, "-o", os.devnull]
    assert subprocess.run(command, capture_output=True).returncode == 0
