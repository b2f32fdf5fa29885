"""The package works when it is installed outside the checkout."""

import shutil
import subprocess
import sys

import pytest

from tests.support.profiles import BASIC, TOUR
from tests.support.toolchain import INPUTS, ROOT, call, tool

APP = "#include <stdlib.h>\nchar *g_table;\nint main(void) { g_table = malloc(1 << 20); }\n"


@pytest.fixture
def source(tmp_path):
    copy = tmp_path / "source"
    for folder in ("memprof", "schemas"):
        shutil.copytree(ROOT / folder, copy / folder, True, shutil.ignore_patterns("__pycache__"))
    for file in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / file, copy)
    return copy


def assert_works(requirement, source, target):
    options = ("--no-deps", "--no-build-isolation", "--no-compile", "--target", target)
    call(sys.executable, "-m", "pip", "install", *options, requirement)

    def files(folder):
        return {path.relative_to(folder) for path in folder.rglob("*") if path.is_file()}

    package = target / "memprof"
    assert files(package) >= files(source / "memprof")
    assert files(package / "schemas") == files(source / "schemas")
    words = ("show", BASIC, "-b", TOUR)
    shown = call(
        sys.executable, target / "bin/memprof", *words, env={"PYTHONPATH": target}, cwd=target
    )
    assert shown == (INPUTS / "v5/basic.llvm22.yaml").read_bytes()
    assert_records_with_gcc_alone(target)


def assert_records_with_gcc_alone(target):
    tools = target.parent / "tools"
    tools.mkdir()
    for name in ("gcc", "as", "ld"):
        (tools / name).symlink_to(tool(name))
    variables = {
        "PATH": str(tools),
        "PYTHONPATH": target,
        "HOME": target.parent,  # so that the recorder is built from the installed source
    }
    (target / "app.c").write_text(APP)
    call("gcc", "-g", "app.c", "-o", "app", env=variables, cwd=target)

    def installed(*words):
        command = [sys.executable, target / "bin/memprof", *words]
        return subprocess.check_output(
            command, env=variables, cwd=target, stderr=subprocess.STDOUT, text=True
        )

    summary = installed("run", "--holders", "--", "./app")
    assert "app.c:3" in summary and "warning" not in summary
    assert "g_table" in installed("holders", "app.memprof.parquet")


def test_a_wheel_built_from_the_sdist(source, tmp_path):
    call(sys.executable, "-m", "build", "--no-isolation", "--outdir", tmp_path / "dist", source)
    (wheel,) = (tmp_path / "dist").glob("*.whl")
    assert_works(wheel, source, tmp_path / "target")


def test_a_git_url(source, tmp_path):
    git = (tool("git"), "-C", source, "-c", "user.name=test", "-c", "user.email=test@example.org")
    for words in (("init",), ("add", "."), ("commit", "--no-gpg-sign", "-m", "source")):
        call(*git, *words)
    assert_works(f"git+{source.as_uri()}", source, tmp_path / "target")


def test_the_fixtures_are_small_and_hold_no_build_path():
    files = [path for path in INPUTS.rglob("*") if path.is_file()]
    assert sum(path.stat().st_size for path in files) < 10_000_000
    for path in files:
        data = path.read_bytes()
        assert not [
            start for start in (b"\0/home/", b"\0/tmp/", b"\0/build/", b"\0/work/") if start in data
        ], path
