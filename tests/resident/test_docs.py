"""The commands of "Why is my process so large?" give what the page shows, but for the figures."""

import doctest
import re
import shlex
import subprocess
import sys

from tests.support.toolchain import ROOT, tool


def without_figures(text):
    return re.sub(r"[<>]?\d[\d,]*(\.\d+)?( [KM]?i?B)?", "N", text)


def test_the_page(tmp_path, monkeypatch):
    tool("python3.11-dbg")
    monkeypatch.delenv("MEMPROF_SYSROOT")
    session = "".join(re.findall(r"(?s)```console\n(.*?)```", (ROOT / "docs/rss.md").read_text()))
    steps = re.findall(r"(?m)^\$ (.*)\n((?:(?!\$ ).*\n)*)", session)
    assert len(steps) == 5
    for command, shown in steps:
        line = re.sub("^memprof", f"{shlex.quote(sys.executable)} -m memprof", command)
        output = subprocess.check_output(
            line, shell=True, cwd=tmp_path, stderr=subprocess.STDOUT, text=True, timeout=300
        )
        flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
        for row in filter(None, without_figures(shown).splitlines()):  # close rows may swap
            wanted, found = f"...{row.strip()}...", without_figures(output)
            assert doctest.OutputChecker().check_output(wanted, found, flags), f"{row}\n{output}"
