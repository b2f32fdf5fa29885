"""The flags build programs and libraries with each linker and build system, and hide no error."""

import os
import subprocess
from pathlib import Path

import pytest

from memprof.record.runtime import build
from tests.record.instrumented import access_counts, alone, flags, instrumented
from tests.record.recording import PROGRAMS
from tests.support.cli import memprof, refusal
from tests.support.toolchain import call, tool

SOURCE = "counted_library.c"
HOST = ("-DHOST", "-DLINKED")
BUILDS = pytest.mark.parametrize("options", [(), ("--fields",)], ids=["plain", "fields"])


def count_in_library(folder, host, library):
    return access_counts(alone(folder / "heaps", host), host, library)["in_library"]


@BUILDS
@pytest.mark.parametrize("linker", ["ld.bfd", "ld.gold", "ld.lld-22", "mold"])
def test_each_linker_under_version_scripts(tmp_path, linker, options):
    (script := tmp_path / "exports.map").write_text("{ global: in_library; local: *; };")
    strict = f"--ld-path={tool(linker)}", f"-Wl,--version-script={script},-z,defs,--gc-sections"
    shared = "-shared", "-fPIC", "-Wl,--fatal-warnings"
    library = instrumented(tmp_path, SOURCE, *shared, *strict, options=options, name="library.so")
    script.write_text("{ local: *; };")
    host = instrumented(tmp_path, SOURCE, *HOST, library, *strict, "-no-pie", options=options)
    assert count_in_library(tmp_path, host, library) == 5


@BUILDS
@pytest.mark.parametrize("release", [14, 22])
def test_any_step_takes_all_the_flags_without_a_warning(tmp_path, release, options):
    clang = [tool("clang", release), "-Werror", *flags(*options)]
    for step in ("-E", "-S", "-fsyntax-only", "-c"):
        call(*clang, step, PROGRAMS / "accesses.c", cwd=tmp_path)
    call(*clang, *flags(*options, "--link"), "accesses.o", "-o", "program", cwd=tmp_path)
    assert len(list(alone(tmp_path / "heaps", tmp_path / "program").iterdir())) == 1


def test_link_time_optimization(tmp_path):
    thin = "-flto=thin", f"--ld-path={tool('ld.lld', 22)}"
    library = instrumented(tmp_path, SOURCE, "-shared", "-fPIC", *thin, name="library.so")
    host = instrumented(tmp_path, SOURCE, *HOST, library, *thin)
    assert count_in_library(tmp_path, host, library) == 5


def test_a_library_that_got_only_the_compile_flags(tmp_path):
    library = tmp_path / "library.so"
    words = *flags("--compile"), "-O1", "-shared", "-fPIC", PROGRAMS / SOURCE
    call(tool("clang", 22), *words, "-o", library)
    host = instrumented(tmp_path, SOURCE, *HOST, library)
    assert count_in_library(tmp_path, host, library) == 5


def test_cmake_keeps_every_flag(tmp_path):
    compiling, linking = (" ".join(flags("--fields", step)) for step in ("--compile", "--link"))
    (tmp_path / "CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 3.13)
        project(counted C)
        add_compile_options(-O1 -Werror -mllvm -inline-threshold=225 {compiling})
        add_link_options({linking})
        add_library(counted SHARED {PROGRAMS / SOURCE})
        add_executable(host {PROGRAMS / SOURCE})
        target_compile_options(host PRIVATE {" ".join(HOST)})
        target_link_libraries(host counted)
    """)
    call(tool("cmake"), "-G", "Ninja", f"-DCMAKE_C_COMPILER={tool('clang', 16)}", ".", cwd=tmp_path)
    call(tool("ninja"), cwd=tmp_path)
    assert b"__memprof_store" in call(
        "nm", "-u", next(tmp_path.glob("CMakeFiles/counted.dir/**/*.o"))
    )
    assert count_in_library(tmp_path, tmp_path / "host", tmp_path / "libcounted.so") == 5


def test_meson(tmp_path):
    (tmp_path / "meson.build").write_text(f"""project('counted', 'c')
library = shared_library('counted', '{PROGRAMS / SOURCE}')
executable('host', '{PROGRAMS / SOURCE}', c_args: {list(HOST)}, link_with: library)
""")
    given = {"CFLAGS": " ".join(flags("--compile")), "LDFLAGS": " ".join(flags("--link"))}
    environment = os.environ | given | {"CC": tool("clang", 22)}
    call(tool("meson"), "setup", "-Doptimization=1", "out", cwd=tmp_path, env=environment)
    call(tool("ninja"), "-C", out := tmp_path / "out")
    assert count_in_library(tmp_path, out / "host", out / "libcounted.so") == 5


def test_a_duplicate_symbol_is_still_an_error(tmp_path):
    command = [tool("clang", 22), *flags(), "-shared", "-fPIC", *[PROGRAMS / SOURCE] * 2]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True)
    assert done.returncode and b"multiple definition of `in_library'" in done.stderr


@BUILDS
def test_the_programs_own_operator_new_is_called_even_before_its_constructors(tmp_path, options):
    library = tmp_path / "libearly.so"
    call(
        tool("clang++", 22), "-DLIBRARY", "-shared", "-fPIC", PROGRAMS / "early.cpp", "-o", library
    )
    binary = instrumented(tmp_path, "early.cpp", library, options=options)
    assert len(list(alone(tmp_path / "heaps", binary).iterdir())) == 1


def test_a_static_program_runs_and_says_that_it_is_not_recorded(tmp_path):
    binary = instrumented(tmp_path, "accesses.c", "-static")
    done = subprocess.run(binary, cwd=tmp_path, capture_output=True)
    assert done.returncode == 0 and b"statically linked" in done.stderr


def test_a_limit_on_address_space_is_named(tmp_path):
    binary = instrumented(tmp_path, "accesses.c")
    done = subprocess.run(["sh", "-c", f"ulimit -v 2000000; {binary}"], capture_output=True)
    assert done.returncode == 127 and b"ulimit -v" in done.stderr


def test_the_object_passes_clang_tidy_and_strict_warnings():
    settings = [*build.COMPILE_FLAGS, "-DCOUNTS_FIELDS=1", '-DRECORDER_PATH="unread"']
    checks = f"--config-file={build.recorder.SOURCES / '.clang-tidy'}"
    assert not call(tool("clang-tidy", 22), "--quiet", checks, build.SOURCE, "--", *settings)
    call(tool("gcc"), "-fsyntax-only", "-Wall", "-Wextra", "-Werror", *settings, build.SOURCE)


def object_in(text):
    (word,) = [word for word in text.split() if word.endswith(".o")]
    return Path(word.removeprefix("-Wl,"))


@pytest.mark.parametrize("compiler", ["gcc", "clang-14"])
def test_either_compiler_builds_the_object_outside_the_cache(
    probe, tmp_path, monkeypatch, compiler
):
    monkeypatch.setenv("CC", tool(compiler))
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    words = memprof("flags").text
    assert object_in(words).is_relative_to(tmp_path)
    monkeypatch.setenv("CC", "false")
    assert memprof("flags").text == words
    call(tool("clang", 22), *words.split(), PROGRAMS / "accesses.c", "-o", tmp_path / "program")
    (raw,) = alone(tmp_path / "heaps", tmp_path / "program").iterdir()
    assert raw.read_bytes()[8] == 5  # for the program's clang


def test_a_home_with_a_space_is_not_used(probe, tmp_path, monkeypatch):
    monkeypatch.setattr("memprof.record.compiling.SPARE_PARENT", tmp_path)
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "my home"))
    spare = object_in(memprof("flags").text).parents[1]
    assert spare.parent == tmp_path
    spare.chmod(0o777)  # so another user could put code there
    assert "set XDG_DATA_HOME" in refusal("flags")


def test_the_compile_flags_need_no_compiler(tmp_path, monkeypatch):
    monkeypatch.setenv("CC", "false")
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    assert "-fmemory-profile" in memprof("flags", "--fields", "--compile").text
    assert "cannot build" in refusal("flags")
