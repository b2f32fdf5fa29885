"""Bad input gets one line with the file, the cause and the remedy, from every command."""

import gzip
import io
import resource
import struct
import subprocess
import sys
import tarfile

import pytest

from memprof.base.files import source
from tests.support.cli import memprof, refusal
from tests.support.dumps import context, dump, offsets, patched
from tests.support.profiles import BASIC, SHOP, TOUR, top
from tests.support.toolchain import INPUTS

SOUND = dump([context(0x1100, 0x1200, total_size=8), context(0x1100, 0x1300, total_size=16)])
SEGMENTS, MIBS, STACKS = offsets(SOUND)
SNAPSHOT = (SHOP / "base.parquet").read_bytes()


def tarred(data):
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w") as tar:
        member = tarfile.TarInfo("run.raw")
        member.size = len(data)
        tar.addfile(member, io.BytesIO(data))
    return archive.getvalue()


CASES = {
    "empty": (b"", "is empty"),
    "wrong magic": (b"X" + SOUND[1:], "wrong magic at byte 0"),
    "second magic": (
        SOUND + b"X" + SOUND[1:],
        f"byte {len(SOUND)}: a dump's header has a wrong magic",
    ),
    "newer": (patched(SOUND, 8, 6), "raw version 6 (at byte 8) is newer"),
    "version 0": (patched(SOUND, 8, 0), "raw version 0 is unknown"),
    "cut in the magic": (SOUND[:5], "cut off at byte 5"),
    "cut in the header": (SOUND[:20], "cut off at byte 20"),
    "cut in the stacks": (SOUND[:-8], f"cut off at byte {len(SOUND) - 8}"),
    "cut second magic": (SOUND + SOUND[:3], f"cut off at byte {len(SOUND) + 3}"),
    "cut, then another": (SOUND[:-8] + SOUND, f"cut off at byte {len(SOUND) - 8}"),
    "no size": (patched(SOUND, 16, 0), "do not lie in order"),
    "huge size": (patched(SOUND, 16, 2**64 - 1), "cut off"),
    "offset outside": (patched(SOUND, 40, 2**40), "do not lie in order"),
    "segment count": (patched(SOUND, SEGMENTS, 2**60), f"byte {SEGMENTS}: a count of {2**60}"),
    "MIB count": (patched(SOUND, MIBS, 2**60), f"byte {MIBS}: a count of {2**60}"),
    "stack count": (patched(SOUND, STACKS, 2**60), f"byte {STACKS}: a count of {2**60}"),
    "one stack more": (patched(SOUND, STACKS, 3), "ends after 2 of 3 stacks"),
    "stack too deep": (patched(SOUND, STACKS + 16, 2**50), "the limit is 4096"),
    "stack too long": (patched(SOUND, STACKS + 48, 9), "runs past the end"),
    "histogram too long": (patched(SOUND, MIBS + 148, 2**31, "<I"), "histogram runs past"),
    "no stack": (patched(SOUND, MIBS + 8, 77), f"byte {MIBS + 8}: a MIB names stack id 77"),
    "two stacks, one id": (patched(SOUND, STACKS + 40, 1), "two stacks have the id 1"),
    "build id size": (patched(SOUND, SEGMENTS + 32, 99), "a build id of 99 bytes"),
    "text form": (b"Recorded MIBs\nMemory allocation stack id = 1\n", "print_text"),
    "PGO": (struct.pack("<2Q", 0xFF6C70726F667281, 10), "PGO counter profile"),
    "binary": (TOUR.read_bytes(), "--profiled-binary"),
    "LLVM's YAML": ((INPUTS / "v5/basic.llvm22.yaml").read_bytes(), "YAML that `show` prints"),
    "tar": (gzip.compress(tarred(SOUND)), "tar archive"),
    "cut gzip": (gzip.compress(SOUND)[:-12], "gzip data is cut off"),
    "cut snapshot": (SNAPSHOT[:-100], "damaged or cut-off snapshot"),
    "snapshot's names": (SNAPSHOT.replace(b"store_fill", b"store_full"), "checksum"),
    "snapshot's footer": (SNAPSHOT.replace(b"element", b"elemenT", 1), "checksum"),
    "newer snapshot": (SNAPSHOT.replace(b".version\x18\x011", b".version\x18\x019"), "version 9"),
}


@pytest.mark.parametrize("case", CASES)
@pytest.mark.parametrize("command", ["show", "info", "top", "merge"])
def test_a_bad_profile(save, tmp_path, case, command):
    data, cause = CASES[case]
    path, output = save(data), tmp_path / "output"
    line = refusal(command, path, "-o", output)
    assert str(path) in line and cause in line and "; " in line
    assert list(tmp_path.iterdir()) == [path]


def test_missing_paths(tmp_path):
    assert "No such file" in refusal("info", tmp_path / "none")
    assert "No such file" in refusal("show", BASIC, "-b", tmp_path / "none")
    assert "holds no raw profile" in refusal("top", tmp_path)
    assert "cannot write" in refusal("merge", BASIC, "-o", tmp_path / "none/out")


@pytest.mark.parametrize("command", ["show", "top"])
def test_a_bad_binary(save, command):
    ours, theirs = (
        memprof("info", profile, "--json").json()["files"][0]["modules"][0]["build_id"]
        for profile in (BASIC, INPUTS / "v4/basic.raw")
    )
    line = refusal(command, BASIC, "-b", INPUTS / "v4/tour")
    assert ours in line and theirs in line
    assert "not an ELF file" in refusal(command, BASIC, "-b", save("#!/bin/sh\n"))
    assert "swapped" in refusal(command, TOUR, "-b", BASIC)
    assert "code segment" in refusal(command, INPUTS / "v1/basic.raw", "-b", INPUTS / "v2/tour")


def test_a_stripped_binary(save):
    stripped = save(TOUR.read_bytes().replace(b".debug_", b".nodbg_"), "tour")
    assert "stripped" in refusal("show", BASIC, "-b", stripped)
    assert "symbol table" in memprof("top", BASIC, "-b", stripped).stderr
    rows = {row["name"]: row for row in top(BASIC, "-b", stripped)["rows"]}
    assert (rows["inlined()"]["total_size"], rows["inlined()"]["line"]) == (100, None)


def test_a_bomb_is_refused_under_a_memory_cap(save):
    done = subprocess.run(
        [sys.executable, "-m", "memprof", "info", save(gzip.compress(bytes(1 << 24)) * 4096)],
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30)),
    )
    assert done.returncode == 2 and done.stderr.count("\n") == 1 and "256.0 MiB" in done.stderr


def test_the_limit_on_expansion(save, monkeypatch):
    monkeypatch.setattr(source, "FREE_BYTES", 1 << 20)
    packed = save(gzip.compress(SOUND + bytes(1 << 24)))
    assert "save it as a plain file" in refusal("info", packed)


def test_an_output_does_not_replace_an_input(save):
    profile, binary = save(BASIC.read_bytes()), save(TOUR.read_bytes())
    for words in (
        ("show", profile, "-o", profile),
        ("diff", BASIC, profile, "-o", profile),
        ("check", BASIC, "--baseline", profile, "--junit", profile),
        ("merge", profile, "-b", binary, "-o", binary),
        ("run", "-o", binary, "--", binary),
        ("xray", "account", profile, "-o", profile),
    ):
        assert "is also an input" in refusal(*words)
    assert (profile.read_bytes(), binary.read_bytes()) == (BASIC.read_bytes(), TOUR.read_bytes())


def test_usage_errors_are_one_line():
    assert "choose from run" in refusal("shw")
    assert "--help" in refusal("top")
    assert "invalid choice" in refusal("top", BASIC, "--by", "colour")
