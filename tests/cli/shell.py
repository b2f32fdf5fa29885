"""Run the command line as scripts do: in a process of its own, under a shell."""

import os
import shlex
import subprocess
import sys

from tests.support.toolchain import ROOT, tool

MEMPROF = (sys.executable, "-m", "memprof")


def environment(**variables):
    """As it is now, with what the test has set."""
    added = {"PYTHONPATH": ROOT, **variables}
    return {**os.environ, **{name: str(value) for name, value in added.items()}}


def shell(script, folder, **variables):
    """Run a bash script in `folder`, with pipefail and the command `memprof`."""
    prelude = f'set -o pipefail; memprof() {{ {shlex.join(MEMPROF)} "$@"; }}\n'
    done = subprocess.run(
        [tool("bash"), "-c", prelude + script],
        cwd=folder,
        env=environment(**variables),
        capture_output=True,
        text=True,
        errors="replace",
        timeout=120,
    )
    assert "Traceback" not in done.stderr and "Exception" not in done.stderr, done.stderr
    return done


def start(*words, before="", **options):
    """Start `memprof WORDS`, in a Python that has first run the code `before`."""
    code = f"import sys\n{before}\nfrom memprof.cli.main import main\nsys.exit(main())"
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, **options}
    return subprocess.Popen([sys.executable, "-c", code, *words], env=environment(), **options)


def errors(stderr):
    return [line for line in stderr.splitlines() if not line.startswith("memprof: warning: ")]
