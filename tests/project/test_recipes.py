"""The CI recipes for CMake and Meson pass on an unchanged program, and fail on a new leak."""

import os
import subprocess
import sysconfig

import pytest

from tests.project.test_docs import DOCS, blocks
from tests.support.toolchain import tool

APP = """#include <stdlib.h>
int main(void) {
  for (int n = 0; n < 100; n++) {
    void *volatile block = malloc(1000);
    free(block);
  }
}
"""
PROJECTS = {
    "cmake": (
        "CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.20)\nproject(app C)\nadd_executable(app app.c)\n",
    ),
    "meson": ("meson.build", "project('app', 'c')\napp = executable('app', 'app.c')\n"),
}


@pytest.mark.parametrize("system", PROJECTS)
def test_the_recipe_catches_a_leak(tmp_path, system):
    for name in (system, "ninja", "cc"):
        tool(name)
    page, (file, start) = DOCS / "ci.md", PROJECTS[system]
    (tmp_path / file).write_text(start + blocks(page, system)[0])
    (tmp_path / "app.c").write_text(APP)
    (commands,) = [block for block in blocks(page, "sh") if block.startswith(system)]
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])

    def shell(script):
        variables = {**os.environ, "PATH": path, "CMAKE_GENERATOR": "Ninja"}
        return subprocess.run(
            ["bash", "-ec", script], cwd=tmp_path, env=variables, capture_output=True, text=True
        )

    done = shell(commands)
    assert done.returncode == 0, done.stdout + done.stderr

    (tmp_path / "app.c").write_text(APP.replace("free(block);", ""))
    done = shell(commands.splitlines()[-1])
    assert done.returncode != 0 and "FAIL  main (" in done.stdout, done.stdout + done.stderr
