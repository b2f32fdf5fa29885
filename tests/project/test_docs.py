"""The docs' examples run, and give what the pages show."""

import doctest
import os
import re
import shlex
import subprocess
import sys

import pytest

import memprof as package
from memprof.cli.main import COMMANDS, build_parser
from tests.project import command_reference
from tests.support.cli import memprof
from tests.support.profiles import SHOP, load
from tests.support.toolchain import INPUTS, ROOT, call, tool

DOCS = ROOT / "docs"
pytestmark = pytest.mark.filterwarnings("ignore::memprof.MemprofWarning")


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    """A working directory that has inputs/, and takes whatever the examples write."""
    (tmp_path / "inputs").symlink_to(INPUTS)
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("COLUMNS", raising=False)
    return tmp_path


def assert_session(page, **commands):
    """Run all console blocks of a page in one shell."""
    steps = re.findall(r"(?m)^\$ (.*)\n((?:(?!\$ ).*\n)*)", "".join(blocks(page, "console")))
    commands["memprof"] = f"{shlex.quote(sys.executable)} -m memprof"
    script = [f'{name}() {{ {command} "$@"; }}' for name, command in commands.items()]
    script += [f"{command}\necho '<end>'" for command, _ in steps]
    done = subprocess.run(
        ["bash", "-c", "\n".join(script)],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        env=os.environ,  # without the COLUMNS that readline exports
        text=True,
        timeout=300,
    )
    assert steps
    for (command, shown), output in zip(steps, done.stdout.split("<end>\n")[:-1], strict=True):
        matches = doctest.OutputChecker().check_output(shown, output, doctest.ELLIPSIS)
        assert matches, f"$ {command}\n{output}"


@pytest.mark.parametrize(
    "page",
    [
        "answers",
        "ci",
        "fields",
        "merging",
        "recording",
        "scripts",
        "show",
        "troubleshooting",
    ],
)
def test_commands(checkout, page):
    assert_session(DOCS / f"{page}.md")


def test_the_first_command_prints_little_and_warns_of_nothing(checkout):
    words = re.search(r"bin/memprof (show .*)", (ROOT / "README.md").read_text())[1].split()
    shown = subprocess.check_output(
        [sys.executable, "-m", "memprof", *words], stderr=subprocess.STDOUT, env={"PATH": ""}
    )
    assert shown == (INPUTS / "hello/hello.llvm22.yaml").read_bytes()
    assert len(shown.splitlines()) <= 120


def test_the_tutorial(checkout):
    (checkout / "score.cpp").write_text(*blocks(DOCS / "tutorial.md", "cpp"))
    assert_session(DOCS / "tutorial.md", **{"clang++": tool("clang++", 22)})


def test_the_readme_shows_the_summary_of_the_tutorials_program(checkout):
    (checkout / "score.cpp").write_text(*blocks(DOCS / "tutorial.md", "cpp"))
    call(tool("g++"), "-O1", "-g", "score.cpp", "-o", "score")
    command, shown = blocks(ROOT / "README.md", "text")[0].split("\n", 1)
    words = [sys.executable, "-m", *command.split()[1:]]
    output = subprocess.check_output(words, stderr=subprocess.STDOUT, text=True)
    # The RSS and the time vary, and the names in libc set the width of a column.
    shown, output = (re.sub(" +", " ", text) for text in (shown, output))
    shown = re.sub(r"(?<=peak RSS: ).*\n.*|(?<=after )[^;]*", "...", shown)
    assert doctest.OutputChecker().check_output(shown, output, doctest.ELLIPSIS), output


def test_finding_a_leak(checkout):
    (checkout / "server.cpp").write_text(*blocks(DOCS / "leaks.md", "cpp"))
    assert_session(DOCS / "leaks.md", **{"g++": tool("g++")})


def test_the_server(checkout):
    (checkout / "server.c").write_text(*blocks(DOCS / "production.md", "c"))
    assert_session(DOCS / "production.md", cc=tool("cc"))


def test_python(checkout):
    page = os.fspath(DOCS / "python.md")
    failed, attempted = doctest.testfile(page, module_relative=False, optionflags=doctest.ELLIPSIS)
    assert attempted and not failed


def test_the_pytest_example_and_the_budgets(checkout):
    (example,), scope = blocks(DOCS / "ci.md", "python"), {}
    exec(example, scope)
    scope["test_no_site_grows_by_a_fifth"]()
    exec(example.replace("<= 0.2", "<= 0.05"), scope)
    with pytest.raises(AssertionError, match="load_orders"):
        scope["test_no_site_grows_by_a_fifth"]()

    (checkout / "budgets.yaml").write_text(blocks(DOCS / "ci.md", "yaml")[0])
    memprof("check", SHOP / "base.parquet", "--budgets", "budgets.yaml")
    memprof("check", SHOP / "next.parquet", "--budgets", "budgets.yaml", status=1)


def test_the_workflow(checkout):
    (checkout / "heap.yml").write_text(blocks(DOCS / "ci.md", "yaml")[1])
    assert not call(tool("actionlint"), "heap.yml")


def test_every_column_and_name_is_described():
    profile = load(SHOP / "base.parquet")
    frames = [getattr(profile, name)() for name in ("contexts", "frames", "histograms", "modules")]
    for by in ("context", "function", "line", "file", "module"):
        frames += [profile.top(by), package.diff(profile, profile, by)]
    probed = load(INPUTS / "probe/service.parquet")
    frames += [profile.offsets(), probed.timeline("line"), probed.top(only="growing")]
    names = {
        re.sub("^(base|new|delta|relative)_(?=peak|live|leak|lost|drag|map|pin)", "", column)
        for frame in frames
        for column in frame
    }
    names |= {*package.__all__, *(name for name in dir(profile) if not name.startswith("_"))}
    code = " ".join(re.findall(r"`([^`\n]+)`", (DOCS / "python.md").read_text()))
    assert sorted(names - set(re.findall(r"\w+", code))) == []


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_help_and_a_page(command):
    assert build_parser(command).description.split()[0] in memprof(command, "--help").text
    pages = set(DOCS.glob("*.md")) - {command_reference.PAGE}
    assert any(f"memprof {command}" in page.read_text() for page in pages)


def test_the_command_reference_is_current():
    current = command_reference.PAGE.read_text() == command_reference.reference()
    assert current, "run `python -m tests.project.command_reference`"


def test_links_lead_somewhere():
    for page in (ROOT / "README.md", *DOCS.glob("*.md")):
        for path, anchor in re.findall(r"\]\((?!http)([^)#\s]*)#?([^)\s]*)\)", page.read_text()):
            target = page.parent / path if path else page
            assert target.exists(), f"{page.name}: {path}"
            if anchor:
                headings = re.findall(r"(?m)^#+ (.*)", target.read_text().lower())
                assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]
