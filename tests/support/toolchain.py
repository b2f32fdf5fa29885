"""Real compilers and LLVM tools. A missing one skips the test, or fails it in CI."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
INPUTS = ROOT / "inputs"
DEBIAN_RELEASES = (14, 15, 16, 19, 22)

# Line tables and frame pointers, without the instrumentation itself.
DEBUG_FLAGS = (
    "-gmlt",
    "-fdebug-info-for-profiling",
    "-fno-omit-frame-pointer",
    "-mno-omit-leaf-frame-pointer",
    "-fno-optimize-sibling-calls",
    "-Wl,--build-id",
)
PROFILE_FLAGS = ("-fmemory-profile", *DEBUG_FLAGS)


def missing(what):
    if os.environ.get("CI"):
        pytest.fail(f"{what} is missing, and CI must have it")
    pytest.skip(f"{what} is not installed")


def tool(name, release=None):
    """The path of a program, such as `tool("clang++", 22)`."""
    command = f"{name}-{release}" if release else name
    return shutil.which(command) or missing(command)


def call(*command, **options):
    """Run a command that must succeed, and return its standard output as bytes."""
    done = subprocess.run([str(word) for word in command], capture_output=True, **options)
    assert done.returncode == 0, f"{command}: {done.stderr.decode(errors='replace')}"
    return done.stdout


def build(source, binary, *flags, release=22):
    """Compile one instrumented program or library; later flags win."""
    compiler = tool("clang" if str(source).endswith(".c") else "clang++", release)
    call(compiler, "-O1", *PROFILE_FLAGS, source, *flags, "-o", binary)
    return Path(binary)


def record(binary, profile, *arguments, options=""):
    """Run an instrumented program that prints nothing, and save its profile."""
    environment = {**os.environ, "MEMPROF_OPTIONS": f"log_path=stdout:{options}"}
    Path(profile).write_bytes(call(binary, *arguments, env=environment))
    return Path(profile)
