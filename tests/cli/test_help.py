"""Help and tab completion."""

import os
import re
import shlex
import subprocess
import sys

import pytest

from memprof.cli.commands import COMMANDS, EXAMPLES
from memprof.cli.main import build_parser
from tests.support.cli import memprof


def test_help_lists_run_first_and_fits_the_terminal():
    text = memprof("--help").text
    assert re.findall(r"(?m)^  (\w+)", text) == list(COMMANDS)
    assert COMMANDS[0] == "run"
    assert max(map(len, text.splitlines())) <= 80


@pytest.mark.parametrize("command", COMMANDS)
def test_help_has_examples_that_parse(command):
    text = memprof(command, "--help").text
    for example in EXAMPLES[command]:
        assert f"\n  {example}\n" in text and len(example) <= 78
        (arguments,) = re.findall(rf"memprof {command}\b([^&|)]*)", example.replace("$!", "1"))
        build_parser(command).parse_words(shlex.split(arguments))


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("memprof ho", ["holders"]),
        ("memprof top --lea", ["--leaked"]),
        ("memprof rss --at ", ["peak", "end"]),
        ("memprof xray account --sorto", ["--sortorder"]),
        ("memprof top app.m", ["app.memprof.parquet"]),
        ("memprof run -- ./ap", ["./app.memprof.parquet"]),
    ],
)
def test_bash_completes(tmp_path, line, expected):
    (tmp_path / "app.memprof.parquet").touch()
    script = f"""
        memprof() {{ {shlex.quote(sys.executable)} -m memprof "$@"; }}
        eval "$(memprof completion bash)"
        COMP_LINE={shlex.quote(line)} COMP_POINT={len(line)} COMP_TYPE=9
        $(complete -p memprof | grep -oP '(?<=-F )\\S+') memprof
        echo "${{COMPREPLY[@]}}"
    """
    done = subprocess.run(
        ["bash", "-c", script], cwd=tmp_path, env=os.environ, capture_output=True, text=True
    )
    assert done.stdout.split() == expected


def test_other_commands_do_not_load_the_completion_library():
    code = "import sys; from memprof.cli.main import main; main(); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code, "versions"], text=True).split()
    assert "memprof.cli.versions" in modules and "argcomplete" not in modules
