"""Command lines that were written for llvm-profdata."""

import re
import shutil
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from memprof.symbols.binaries import Binary
from tests.support.cli import ADD_ALL, memprof, refusal
from tests.support.indexes import (
    CACHE,
    FOLDER,
    LLVM_INDEX,
    LONG1,
    ONE_SECOND,
    blocks,
    records,
    records_in,
)
from tests.support.toolchain import call, tool

RUN = (LONG1, "--profiled-binary", CACHE)
EXTRAS = FOLDER / "extras.yaml"
LIFETIME = "--memprof-ave-lifetime-cold-threshold=1"
HOT = ("--memprof-use-hot-hints", "--memprof-min-ave-lifetime-access-density-hot-threshold=0")


@pytest.fixture
def out(tmp_path):
    return tmp_path / "app.prof"


def profdata(*words):
    return call(tool("llvm-profdata", 22), *words)


def format_of(path):
    (file,) = memprof("info", path, "--json").json()["files"]
    return file["format"], file["version"]


def flags_of(command):
    """Every flag that LLVM lists, with a value where it takes one."""
    listed = profdata(command, "--help-hidden").decode()
    values = {"failure-mode": "any", "show-format": "yaml", "memprof-version": "3"}
    return [
        f"--{name}={values.get(name, 1)}" if takes_value else f"--{name}"
        for name, takes_value in re.findall(r"(?m)^ +--([\w-]+)(=<)?", listed)
        if name not in ("output", "profiled-binary", "input-files", "weighted-input")
    ]


def test_each_flag_of_merge_works_or_says_why_not(out):
    flags = flags_of("merge")
    assert len(flags) > 40
    for flag in flags:
        out.unlink(missing_ok=True)
        result = memprof("merge", *RUN, "--instr", flag, "-o", out, status=None)
        if result.status:
            assert f"{flag.partition('=')[0]} is not supported: " in result.stderr
        elif flag.startswith(("--help", "--dump")):
            assert result.stdout and not out.exists()
        elif flag not in ("--memprof-full-schema", "--debuginfod"):
            assert records(out) == records(LLVM_INDEX), flag


def test_each_flag_of_show_works_or_says_why_not():
    flags, plain = flags_of("show"), memprof("show", LLVM_INDEX).stdout
    assert len(flags) > 30
    for flag in flags:
        result = memprof("show", "--memory", LLVM_INDEX, flag, status=None)
        if result.status:
            assert f"{flag.partition('=')[0]} is not supported: " in result.stderr
        else:
            assert result.stdout == plain or flag.startswith("--help")


@pytest.mark.parametrize(
    "words",
    [
        (*RUN, "--memprof-version=2"),
        (*RUN, "-memprof-version", "3", "-j", "2", "-sparse=true", "-binary"),
        (*RUN, "--memprof-version=4"),
        (*RUN, "--memprof-version=4", LIFETIME, *HOT),
        (*RUN, "--memprof-full-schema"),
        (*RUN, "--instr", "--memprof-full-schema=false", "--num-threads=1"),
        (EXTRAS, "--memprof-version=4"),
        (EXTRAS,),
        (FOLDER / "cache-22-v3.llvm22.yaml", "--memprof-version=2", "--memprof-full-schema"),
    ],
    ids=lambda words: " ".join(word for word in words if isinstance(word, str)),
)
def test_llvm_sees_no_difference_from_its_own_file(tmp_path, out, words):
    memprof("merge", *words, "-o", out)
    profdata("merge", *words, "-o", tmp_path / "theirs")
    assert format_of(out) == format_of(tmp_path / "theirs")
    shown, theirs = (profdata("show", "--memory", path) for path in (out, tmp_path / "theirs"))
    assert shown == memprof("show", out).stdout
    if words[0] == LONG1:  # a run's sites are written in the order of their ids
        assert records_in(shown) == records_in(theirs)
        shown, theirs = (re.findall(rb"#.*|GUID.*", text) for text in (shown, theirs))
    assert shown == theirs


@pytest.mark.parametrize("count", [2, 3, 47, 48, 96, 200])
def test_records_lie_in_llvms_order(save, tmp_path, out, count):
    text = "".join(f"  - GUID: f{number}\n" for number in range(count))
    source = save(f"---\nHeapProfileRecords:\n{text}")
    memprof("merge", source, "-o", out)
    profdata("merge", source, "-o", tmp_path / "theirs")
    assert memprof("show", out).stdout == profdata("show", "--memory", tmp_path / "theirs")


@pytest.mark.parametrize("words", [RUN, (LLVM_INDEX,)], ids=["raw", "index"])
def test_thresholds_change_the_summary_as_in_llvm(words):
    shown = memprof("show", "--memory", *words, LIFETIME, *HOT).stdout
    assert b"Total cold contexts: 4\n#   Total hot contexts: 1\n" in shown
    assert shown == profdata("show", "--memory", *words, LIFETIME, *HOT)


@pytest.mark.parametrize("version", range(5))
def test_every_version_holds_the_same_records(tmp_path, out, version):
    memprof("merge", *RUN, f"--memprof-version={version}", "-o", out)
    assert format_of(out) == ("indexed", version)
    memprof("merge", out, "--memprof-version=3", "-o", tmp_path / "again")
    assert records(tmp_path / "again") == records(LLVM_INDEX)


def test_llvms_thresholds_are_ours(out):
    said = memprof("merge", *RUN, "--instr", LIFETIME, "-o", out).stderr
    assert said == memprof("merge", *RUN, "--instr", *ONE_SECOND, "-o", out).stderr
    assert "4 of 5 contexts are cold" in said


def test_the_full_schema_has_every_field(out):
    memprof("merge", *RUN, "--memprof-full-schema", "-o", out)
    assert len(blocks(out)[0]) == 27 and blocks(out)[0]["MaxSize"] == 40_000


def test_v4_adds_up_callees_and_static_data(tmp_path, out):
    memprof("merge", EXTRAS, EXTRAS, ADD_ALL, "--memprof-version=4", "-o", out)
    memprof("merge", EXTRAS, "--memprof-version=4", "-o", tmp_path / "once")
    once, twice = (memprof("show", path).text for path in (tmp_path / "once", out))
    counts = [[int(n) for n in re.findall(r"AccessCount: +(\d+)", text)] for text in (once, twice)]
    assert counts[0] and counts[1] == [2 * count for count in counts[0]]
    assert "CalleeGuids" in twice and "KnownColdSymbols" in twice
    assert set(re.findall(r"0x\w+", once)) == set(re.findall(r"0x\w+", twice))


def test_a_conversion_gives_a_raw_file_and_a_note(tmp_path, out):
    assert "--format indexed" in memprof("merge", *RUN, "--llvm", 22, "-o", out).stderr
    assert format_of(out) == ("raw", 5)
    assert "index" not in memprof("merge", *RUN, "-o", tmp_path / "app.raw").stderr


def test_a_response_file(save, out):
    words = f'-profiled-binary "{CACHE}"\r\n--memprof-version=2 {LONG1}'
    memprof("merge", f"@{save(words)}", "-o", out)
    assert format_of(out) == ("indexed", 2)


def test_only_debuginfod_lets_an_index_use_what_is_fetched(tmp_path, monkeypatch, out):
    served = tmp_path / "served/buildid" / Binary.read(str(CACHE)).build_id.hex()
    served.mkdir(parents=True)
    shutil.copy(CACHE, served / "debuginfo")
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path / "served")
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setenv("no_proxy", "*")
        monkeypatch.setenv("DEBUGINFOD_URLS", f"http://127.0.0.1:{server.server_port}")
        try:
            assert "no frame has debug info" in refusal("merge", LONG1, "--instr", "-o", out)
            memprof("merge", LONG1, "--instr", "--debuginfod", "-o", out)
        finally:
            server.shutdown()
    assert records(out) == records(LLVM_INDEX)


def test_the_list_of_inputs(save):
    words = ("a", "--weighted-input=3,b", "-f", save("2,c\n"), "--dump-input-file-list")
    assert memprof("merge", *words).text == "1,a\n3,b\n2,c\n"


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (("--memprof-version=4", "--llvm", 20), "does not read MemProf V4 (clang 21 to 23 can)"),
        (("--memprof-version=3", "--format", "raw"), "describe an index"),
        (("--memprof-version=5",), "invalid choice"),
    ],
)
def test_flags_that_do_not_go_together(out, words, cause):
    assert cause in refusal("merge", *RUN, *words, "-o", out) and not out.exists()


@pytest.mark.parametrize("name", ["app.prof", "app", "app.memprof"])
def test_a_binary_and_a_name_that_suggests_nothing_give_an_index(tmp_path, name):
    memprof("merge", *RUN, "-o", tmp_path / name)
    assert format_of(tmp_path / name)[0] == "indexed"
