import os
import signal
from contextlib import suppress
from functools import cache

import pytest

from memprof.record.recorder.build import built_recorder
from tests.record.recording import PROGRAMS
from tests.record.running import start_run
from tests.support.cli import memprof
from tests.support.toolchain import PROFILE_FLAGS, build, call, tool


@pytest.fixture(scope="session")
def probe(tmp_path_factory):
    tool("cc")
    return built_recorder(tmp_path_factory.mktemp("probe"))


@pytest.fixture(scope="session")
def program(tmp_path_factory):
    """Build one of the programs, once for each set of flags."""

    @cache
    def built(source, *flags, release=22):
        binary = tmp_path_factory.mktemp("program") / source.partition(".")[0]
        return build(PROGRAMS / source, binary, "-pthread", *flags, release=release)

    return built


@pytest.fixture(scope="session")
def plain(tmp_path_factory):
    """Build one of the programs with no instrumentation, once for each set of flags."""

    @cache
    def built(source, *flags, compiler=None):
        binary = tmp_path_factory.mktemp("plain") / source.partition(".")[0]
        compiler = tool(compiler or ("gcc" if source.endswith(".c") else "g++"))
        usual = ("-O1", "-g", "-w", "-pthread", "-fno-builtin", "-fno-optimize-sibling-calls")
        call(compiler, *usual, PROGRAMS / source, *flags, "-o", binary)
        return binary

    return built


@pytest.fixture(scope="session")
def known(program):
    return program("known.c")


@pytest.fixture(scope="session")
def lives(probe, tmp_path_factory):
    """Build programs/lives.c in one of several ways."""
    recipes = {
        "plain": ["gcc"],
        "static": ["gcc", "-static"],
        "asan": ["gcc", "-fsanitize=address"],
        "own allocator": ["gcc", "-fno-builtin", PROGRAMS / "own_malloc.c"],
        "instrumented": ["clang-22", *memprof("flags").text.split()],
        "fields": ["clang-22", *memprof("flags", "--fields").text.split()],
        "llvm": ["clang-22", *PROFILE_FLAGS],
    }

    @cache
    def built(way="plain"):
        compiler, *flags = recipes[way]
        binary = tmp_path_factory.mktemp("lives") / "lives"
        call(tool(compiler), "-O1", "-g", "-pthread", PROGRAMS / "lives.c", *flags, "-o", binary)
        return binary

    return built


@pytest.fixture
def serve(lives, tmp_path):
    """Start `run` on a server, and wait until it is ready. `program` is then the server's PID."""
    started = []

    def start(manner, *options, script=None, build="plain"):
        command = [lives(build), "serve", manner]
        if script:
            command = ["sh", "-c", script.format(" ".join(map(str, command)))]
        started.append(running := start_run(tmp_path, *options, "--", *command))
        running.program = int(running.stdout.readline().removeprefix("ready"))
        return running

    yield start
    for running in started:
        with suppress(ProcessLookupError), running:
            os.killpg(running.pid, signal.SIGKILL)
