"""HeapProfileRecords as people write it, which LLVM reads more freely than YAML allows."""

import pytest

from tests.support.cli import ADD_ALL, memprof
from tests.support.indexes import BUSY, COLD, blocks, index_yaml, records
from tests.support.profiles import top
from tests.support.toolchain import call, tool

FIGURES = """\
          TotalSize: 640
          AllocCount: 1
          TotalLifetimeAccessDensity: 1
          TotalLifetime: 900000
"""
PLAIN = f"""\
---
HeapProfileRecords:
  - GUID: _Z4grabv
    AllocSites:
      - Callstack:
          - {{ Function: _Z4grabv, LineOffset: 0, Column: 23, IsInlineFrame: false }}
          - {{ Function: main, LineOffset: 2, Column: 3, IsInlineFrame: false }}
        MemInfoBlock:
{FIGURES}\
    CallSites: []
...
"""
SAME = {
    "tabs before comments": PLAIN.replace(FIGURES, f"\t  # one\n{FIGURES}"),
    "tabs in a line": PLAIN.replace(" 640", "\t640\t# bytes"),
    "text after the end": PLAIN + "; CHECK: [\n",
    "text beside the end": PLAIN.replace("...", "... that is all"),
    "no end": PLAIN.removesuffix("...\n"),
    "an empty document first": "---\n# nothing\n...\n" + PLAIN,
    "many comments first": "---\n" + "# a line of a test\n" * 400 + PLAIN.removeprefix("---\n"),
    "a tag": PLAIN.replace("---", "--- !memprof"),
    "indented": "---\n" + "".join(f"  {line}\n" for line in PLAIN.splitlines()[1:-1]),
    "octal": PLAIN.replace("640", "01200"),
    "binary": PLAIN.replace("640", "0b1010000000"),
    "null": PLAIN.replace("[]", "null"),
    "tilde": PLAIN.replace("[]", "~"),
}
OTHERS = {
    "one field": PLAIN.replace(FIGURES, "          TotalSize: 5\n"),
    "no field": PLAIN.replace(f"\n{FIGURES}", " {}\n"),
    "two documents": PLAIN + PLAIN.replace("640", "1"),
    "flow style": "---\n{ HeapProfileRecords: [ { GUID: f } ] }\n",
    "duplicates": index_yaml(*((["f"], figures) for figures in (COLD, BUSY, COLD))),
}


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out.profdata"


@pytest.mark.parametrize("name", SAME)
def test_spellings_of_one_profile(save, name):
    assert records(save(SAME[name])) == records(save(PLAIN))


@pytest.mark.parametrize("name", SAME | OTHERS)
def test_llvm_makes_the_same_index(save, tmp_path, out, name):
    source, profdata = save((SAME | OTHERS)[name]), tool("llvm-profdata", 22)
    call(profdata, "merge", source, "-o", tmp_path / "theirs")
    memprof("merge", source, "-o", out)
    assert memprof("show", out).stdout == call(profdata, "show", "--memory", tmp_path / "theirs")


def test_what_is_guessed_or_passed_over_is_said(save, out):
    assert "as if that were 0" in memprof("merge", save(OTHERS["one field"]), "-o", out).stderr
    assert "only its first" in memprof("merge", save(OTHERS["two documents"]), "-o", out).stderr
    assert not memprof("show", save(SAME["text after the end"])).stderr


def test_duplicates_keep_their_order_in_a_sum(save, out):
    source = save(OTHERS["duplicates"])
    memprof("merge", source, source, ADD_ALL, "-o", out)
    assert "Total cold contexts: 1" in memprof("show", out).text and len(blocks(out)) == 3


def test_names_are_kept(save, tmp_path):
    source = save(PLAIN.replace("main", "'a, b: {c}'"))
    memprof("merge", source, source, ADD_ALL, "-o", tmp_path / "sum.yaml")
    for path in (source, tmp_path / "sum.yaml"):
        assert top(path, "--by", "context")["rows"][0]["stack"] == ["grab()", "a, b: {c}"]
    assert "GUIDs" not in memprof("top", source).stderr
