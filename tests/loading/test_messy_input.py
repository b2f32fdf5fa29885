"""Files as they really arrive give the clean file's result, in every command."""

import bz2
import gzip
import lzma
import os
import subprocess
import sys
import threading

import pytest

from tests.support.cli import ADD_ALL, memprof, refusal
from tests.support.dumps import context, dump
from tests.support.profiles import BASIC, RUNS, SHOP, TOUR, sites, top
from tests.support.toolchain import INPUTS

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

CLEAN = (INPUTS / "v5/dumps.raw").read_bytes()
HALF = len(CLEAN) // 2
MESSY = {
    "gzip": gzip.compress(CLEAN),
    "gzip members": gzip.compress(CLEAN[:99]) + gzip.compress(CLEAN[99:]),
    "zstd": zstd.compress(CLEAN),
    "xz": lzma.compress(CLEAN),
    "bzip2": bz2.compress(CLEAN),
    "packed twice": gzip.compress(zstd.compress(CLEAN)),
    "output before": b"starting\n" + CLEAN,
    "output everywhere": "é\n".encode() + CLEAN[:HALF] + b"\0\x81x" + CLEAN[HALF:] + b"bye",
    "packed with output": lzma.compress(b"hello" + CLEAN),
}
COMMANDS = {
    "show": lambda path: ("show", path),
    "top": lambda path: ("top", path, "--json", "--by", "context"),
    "merge": lambda path: ("merge", path, "-o", "-"),
    "diff": lambda path: ("diff", BASIC, path, "--json"),
    "export": lambda path: ("export", path, "--format", "folded", "-o", "-"),
}


@pytest.mark.parametrize("mess", MESSY)
@pytest.mark.parametrize("command", COMMANDS)
def test_a_messy_file(save, mess, command):
    words = ("-b", TOUR, ADD_ALL)
    result = memprof(*COMMANDS[command](save(MESSY[mess], "my rüns/é 1.dat")), *words)
    assert result.stdout == memprof(*COMMANDS[command](save(CLEAN)), *words).stdout
    assert result.stderr.count("program's own output") == ("output" in mess)


@pytest.mark.parametrize("mess", MESSY)
def test_info_and_check_take_it_too(save, mess):
    (file,) = memprof("info", save(MESSY[mess]), "--json").json()["files"]
    assert (file["dumps"], file["total_size"]) == (2, 2 * 72704 + 2800)
    checked = memprof("check", file["path"], "--llvm", 22, ADD_ALL)
    assert "LLVM 22 reads raw v5, but not" in checked.stderr


def test_standard_input_and_a_pipe(tmp_path):
    expected = memprof("show", BASIC, "-b", TOUR).stdout
    command = [sys.executable, "-m", "memprof", "show", "-", "-b", TOUR]
    packed = gzip.compress(BASIC.read_bytes())
    assert subprocess.run(command, input=packed, capture_output=True).stdout == expected
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_bytes, args=(packed,), daemon=True).start()
    assert memprof("show", pipe, "-b", TOUR).stdout == expected


def test_a_folder_with_other_files(save, tmp_path):
    save(RUNS[0].read_bytes(), "memprof.profraw.1")
    save(gzip.compress(RUNS[1].read_bytes()), "second.txt")
    for other in (SHOP / "shop", SHOP / "base.parquet"):
        save(other.read_bytes(), other.name)
    save("notes", "sub/README")
    save(b"", "empty")
    os.mkfifo(tmp_path / "pipe")
    result = memprof("merge", tmp_path, "-o", "-")
    assert result.stdout == memprof("merge", *RUNS[:2], "-o", "-").stdout
    assert result.stderr.count("not raw profiles") == 1


def test_dumps_of_different_versions_in_one_file(save):
    parts = [dump([context(0x1100, total_size=10**v)], v, slide=v) for v in (3, 4, 5)]
    path = save(b"".join(parts))
    (file,) = memprof("info", path, "--json").json()["files"]
    assert (file["versions"], file["contexts"], file["total_size"]) == ([3, 4, 5], 1, 111_000)
    assert file["read_by"] == [22, 23]
    assert b"TotalSize: 111000" in memprof("show", path).stdout


def test_an_empty_dump_changes_nothing(save):
    full = dump([context(0x1100, total_size=5)])
    assert top(save(dump([]) + full + dump([])))["rows"] == top(save(full))["rows"]


@pytest.mark.parametrize("pack", [bytes, gzip.compress], ids=["plain", "gzip"])
def test_keep_going_uses_the_whole_dumps_of_a_cut_file(save, pack):
    cut = save(pack(CLEAN)[:-30])
    assert "cut off at byte" in refusal("top", cut)
    result = memprof("top", cut, "-b", TOUR, "--keep-going", "--json")
    assert sites(result.json())["before_split()"] == (1, 300)
    assert "after_split()" not in sites(result.json())
    assert "used only the whole dumps of 1" in result.stderr


def test_keep_going_finds_the_dump_after_a_cut_one(save):
    document = top(save(CLEAN[: HALF - 50] + CLEAN[HALF:]), "-b", TOUR, "--keep-going")
    assert sites(document)["long_lived()"] == (1, 1000)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le"])
@pytest.mark.parametrize(
    "text",
    [
        "dir/é 1.raw\n2,dir/b,c.raw",
        "\r\n# runs\r\ndir/é 1.raw  \r\n\r\n 2 , dir/b,c.raw\r\n",
        "\"dir/é 1.raw\"\r2,'dir/b,c.raw'\r",
        '"1","dir/é 1.raw"\n"2,dir/b,c.raw"\n',
        "# runs\ndir\\é 1.raw\n2,.\\dir\\b,c.raw\n",
    ],
)
def test_a_list_as_editors_save_it(save, tmp_path, monkeypatch, text, encoding):
    monkeypatch.chdir(tmp_path)
    save(RUNS[0].read_bytes(), "dir/é 1.raw")
    save(RUNS[1].read_bytes(), "dir/b,c.raw")
    merged = memprof("merge", "--input-files", save(text.encode(encoding)), "-o", "-").stdout
    assert merged == memprof("merge", RUNS[0], RUNS[1], RUNS[1], ADD_ALL, "-o", "-").stdout


@pytest.mark.parametrize("separator", [",", ";", "\t"])
def test_a_list_from_a_spreadsheet(save, separator):
    rows = [(RUNS[0], ""), ("", ""), (2, f'"{RUNS[1]}"', "")]
    listed = save("\r\n".join(separator.join(map(str, row)) for row in rows))
    expected = memprof("merge", RUNS[0], RUNS[1], RUNS[1], ADD_ALL, "-o", "-").stdout
    assert memprof("merge", "-f", listed, "-o", "-").stdout == expected
