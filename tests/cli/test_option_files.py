"""`@FILE`, and the options that every command has."""

import shlex

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memprof.cli import option_files
from memprof.cli.main import COMMANDS, build_parser
from memprof.cli.option_files import CommandLine, split_words
from tests.support.cli import memprof, refusal
from tests.support.profiles import BASIC, TOUR


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def expanded(command, *words):
    return CommandLine(words).take_all(build_parser(command))


@pytest.mark.parametrize(
    "text, words",
    [
        ("-n 3\n\n\t--json  ", ["-n", "3", "--json"]),
        ("""'a b' "c d" e\\ f g'h i'j '' """, ["a b", "c d", "e f", "gh ij", ""]),
        ('"it\'s \\"so\\" \\\\"', ['it\'s "so" \\']),
        ("# it's ours\n-n 3 # 'why\nlambda#1 '#2' \\#3", ["-n", "3", "lambda#1", "#2", "#3"]),
        (r"""3\,a \d+ '\\' "\(" runs\a.raw""", ["3,a", r"\d+", r"\\", r"\(", r"runs\a.raw"]),
        ("-n \\\n  3 \\", ["-n", "3"]),
        ("$HOME ~ *.raw `x` anna\u2019s", ["$HOME", "~", "*.raw", "`x`", "anna\u2019s"]),
    ],
)
def test_words(text, words):
    assert list(split_words(text, "options")) == words


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(st.text("a= \t'\"\\#@$\u201c\u201d")))
def test_words_that_were_quoted_for_a_shell_come_back(words):
    assert list(split_words(shlex.join(words), "options")) == words


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_files_as_editors_save_them(save, encoding, newline):
    save(f"# caf\xe9{newline}-n \\{newline}2{newline}-b '{TOUR}'".encode(encoding), "options")
    assert expanded("top", "x", "@options", "--json") == ["x", "-n", "2", "-b", str(TOUR), "--json"]


def test_a_file_may_hold_the_command_and_other_files(save):
    save(f"top '{BASIC}' @sub/more", "all")
    save("@last -n 5", "sub/more")
    save("--json", "last")  # found from the working directory, as in LLVM
    assert memprof("@all", "-n", 2) == memprof("top", BASIC, "--json", "-n", 2)


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_takes_one(save, command):
    save("--help", "options")
    assert memprof(command, "@options").text.startswith(f"usage: memprof {command}")


def test_what_is_not_expanded(save):
    save("-n 1", "options")
    save(BASIC.read_bytes(), "@run.raw")
    save(b"\0", "run.raw")
    assert memprof("top", "@run.raw").stdout == memprof("top", BASIC).stdout
    for words in (["--hide", "@plt"], ["-o", "@new.txt"], ["--", "@options"], ["@"]):
        assert expanded("top", *words) == words


def test_an_options_value_may_come_from_a_file(save):
    save("'my app'", "program")
    assert expanded("merge", "-b", "@program") == ["-b", "my app"]


def test_a_programs_words_are_its_own(save):
    save("-n 1", "options")
    save("-n 1 -- ./cc @options", "whole")
    for program in (["--", "./cc", "@options"], ["./cc", "@options"]):
        assert expanded("run", "@options", *program) == ["-n", "1", *program]
    assert expanded("run", "@whole", "@whole") == ["-n", "1", "--", "./cc", "@options", "@whole"]


@pytest.mark.parametrize(
    "content, cause",
    [
        ("-n 1\n--hide 'a\nb'", "options, line 2: the quote ' is not closed"),
        ("@./options", "includes itself"),
        ("@missing", "missing: cannot read it"),
        (BASIC.read_bytes(), "is a binary file, not a file of options"),
        ("-n 1 " * (option_files.MAX_OPTIONS + 1), "the limit of 10,000 options"),
    ],
    ids=["quote", "cycle", "missing", "binary", "long"],
)
def test_bad_files(save, content, cause):
    save(content, "options")
    assert cause in refusal("top", BASIC, "@options")


def test_nesting_has_limits(save):
    for number in range(20):
        save(f"@deep{number + 1}", f"deep{number}")
        save(f"@wide{number + 1} " * 9 if number < 9 else "", f"wide{number}")
    assert "the limit of 16 option files inside" in refusal("top", "@deep0")
    assert "the limit of 100 option files" in refusal("top", "@wide0")


@pytest.mark.parametrize("line", ["xray account log", "pt info bundle", "top profile"])
def test_verbose_may_stand_anywhere(line, monkeypatch):
    words = line.split()
    monkeypatch.setattr(f"memprof.cli.{words[0]}.run", lambda args: 7 if args.verbose else 0)
    memprof(*words)
    for at in range(len(words) + 1):
        memprof(*words[:at], "--verbose", *words[at:], status=7)
