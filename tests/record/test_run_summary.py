"""`run`'s summary fits the terminal, and warns of nothing in a healthy run."""

import os
import re
import shlex
import subprocess
import sys

import pytest

from tests.support.cli import memprof
from tests.support.toolchain import call, tool

SITES = "".join(
    f"__attribute__((noinline)) void a_function_with_a_very_long_name_number_{n}(void) {{"
    f" void *volatile block = malloc({n + 1} << 16); }}\n"
    for n in range(20)
)
CALLS = "".join(f"a_function_with_a_very_long_name_number_{n}();" for n in range(20))
PROGRAM = f"""#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
{SITES}
void recurse(int depth) {{
  void *volatile block = malloc(100000);
  if (depth) recurse(depth - 1);
  free(block);
}}
int main(int count, char **words) {{
  recurse(atoi(words[1]));
  memset(mmap(0, 32 << 20, 3, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 1, 32 << 20);
  {CALLS}
}}
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("summary")
    (folder / "app.c").write_text(PROGRAM)
    call(tool("cc"), "-g", "app.c", "-o", "app", cwd=folder)
    call(tool("cc"), "-s", "app.c", "-o", "stripped", cwd=folder)
    return folder


def summary(folder, *words):
    command = [sys.executable, "-m", "memprof", "run", *words]
    variables = {name: value for name, value in os.environ.items() if name != "COLUMNS"}
    return subprocess.run(command, cwd=folder, env=variables, capture_output=True, text=True).stderr


@pytest.mark.parametrize(
    "words",
    [
        ("--holders", "--", "./app", "300"),
        ("--", "./stripped", "40"),
        ("--sample", "64KiB", "--", "sh", "-c", "./app 1; ./stripped 1; exit 3"),
    ],
    ids=["holders and deep stacks", "stripped", "a sampled script"],
)
def test_it_fits_and_its_commands_work(folder, monkeypatch, words):
    text = summary(folder, *words)
    lines = text.splitlines()
    assert len(lines) <= 23 and max(map(len, lines)) <= 80, text
    assert lines[1].startswith("peak RSS") and "warning" not in text and "--fast" not in text
    assert re.search(r"\(mapped\).*\n *\d\d\.\d MiB", text), text

    monkeypatch.chdir(folder)
    commands = re.findall(r"(?m)  memprof (.*)$", text)
    assert len(commands) >= 3
    for command in commands:
        result = memprof(*shlex.split(command))
        assert result.text and "--fast" not in result.stderr


def test_it_names_the_leaks_and_explains_missing_names(folder):
    text = summary(folder, "./app", "1")
    assert re.search(r"Leaked: .*, from a_function_with\w+\s+and\s+1\d\s+more", text), text
    assert "Names need debug symbols, or a build with -g: stripped" in summary(
        folder, "./stripped", "1"
    )


def test_a_number_of_rows_overrides_the_height(folder):
    assert summary(folder, "-n", "0", "./app", "1").count(" app.c:") == 22


def test_a_site_with_nothing_at_the_peak_is_not_listed(folder):
    source = "#include <stdlib.h>\nvoid brief() { free(malloc(8)); }\n"
    (folder / "two.c").write_text(source + "int main() { brief(); free(malloc(80)); }")
    call(tool("cc"), "-g", "-fno-builtin", "two.c", "-o", "two", cwd=folder)
    text = summary(folder, "./two")
    assert "main" in text and "brief" not in text
