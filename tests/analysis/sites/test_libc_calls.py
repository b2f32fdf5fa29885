"""What the C library allocates for a caller is charged to that caller."""

from pathlib import Path

import pytest

from tests.record.running import run
from tests.support.cli import memprof
from tests.support.profiles import top
from tests.support.toolchain import call, tool

SOURCE = Path(__file__).with_name("programs") / "libc_calls.c"
CALLERS = {"copies_by_helper", "formats", "resolves", "lists", "reads"}


def recorded(folder, flags, *arguments):
    call(tool("cc"), "-g", *flags, SOURCE, "-o", folder / "app")
    status, messages = run(folder, "--", "./app", *arguments)
    assert status == 0, messages
    return folder / "out.parquet"


def leaking(*words):
    return {row["name"] for row in top(*words, "--leaked")["rows"] if row["leaked_size"]}


@pytest.mark.parametrize("flags", [["-O0"], ["-O2", "-D_FORTIFY_SOURCE=2"]], ids=" ".join)
def test_a_leak_is_named_by_the_programs_own_function(tmp_path, flags):
    profile = recorded(tmp_path, flags, "/tmp")
    assert leaking(profile) == CALLERS | {"copies"}
    assert top(profile)["wrappers"] == ["xasprintf", "xstrdup"]
    direct = leaking(profile, "--no-through-wrappers")
    assert direct.isdisjoint(CALLERS) and {"copies", "xstrdup"} <= direct


def test_the_c_librarys_own_blocks_are_not_worth_a_look(tmp_path):
    profile = recorded(tmp_path, ["-O1"])
    sizes = {row["name"]: row["live_size"] for row in top(profile)["rows"]}
    assert sizes["main"] and not sizes["prints"]  # a stream's buffer is not its first user's
    assert sizes["_IO_file_doallocate"]
    assert "--live" not in memprof("top", profile).text
