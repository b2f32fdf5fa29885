"""No password or token of a URL is printed or stored."""

import pytest

from memprof.errors import without_secrets
from tests.support.cli import memprof
from tests.support.profiles import RUNS

URL = "http://me:SECRET@127.0.0.1:9/a.raw?token=SECRET"


@pytest.mark.parametrize(
    "text, shown",
    [
        (f"{URL}: failed; try `top {URL}`", "{0}: failed; try `top {0}`"),
        ("https://SECRET@host/a#SECRET", "https://host/a"),
        ("https://me:SE/C?R@ET@host/a", "https://host/a"),
        ("zip://a::https://me:SECRET@host/b.zip?SECRET", "zip://a::https://host/b.zip"),
        ("az://box/a.raw?sv=1&sig=SECRET", "az://box/a.raw"),
        ("s3://bucket/run?.raw", None),
        ("http://host:80/me@work/a.raw", None),
        ("http://[::1]:80/me@work/a.raw", None),
        ("file:///home/me@work/a.raw and me@work?", None),
    ],
)
def test_what_is_hidden(text, shown):
    assert without_secrets(text) == (shown or text).format("http://127.0.0.1:9/a.raw")


@pytest.mark.parametrize(
    "line",
    [
        "{url}",
        "top {url}",
        "top {run} -b {url}",
        "top {run} --by {url}",
        "top @{url}",
        "merge --weighted-input x,{url} -o out",
        "merge {url} --dump-input-file-list",
        "check {run} {url} --keep-going --json",
        "report {run} {url} --keep-going -o -",
    ],
)
def test_no_command_shows_them(line):
    """None of these commands fetches a URL: only a cluster does."""
    result = memprof(*(word.format(url=URL, run=RUNS[0]) for word in line.split()), status=None)
    said = f"{result.stdout}{result.stderr}"
    assert "SECRET" not in said and "127.0.0.1:9/a.raw" in said
