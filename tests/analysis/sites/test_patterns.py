"""Patterns mean what they mean to Python, whichever engine runs them."""

import re

import pytest

from memprof.analysis.sites.patterns import NameList

NAMES = [
    "std::vector<int>::at(int)",
    "größe()",
    "a\n",
    "aaa",
    "",
    "[:x",
    "Foo::BAR",
    "a{,2}",
    "\udcff",
]
PATTERNS = (
    r"^std:: \w+\(\)$ a$ ^a{,3}$ (?i)bar (?!std)\b\w+:: (a)\1 größe ^$ a\Z ^\W [x[:] . at|Foo"
)


@pytest.mark.filterwarnings("ignore::FutureWarning")
@pytest.mark.parametrize("pattern", ["", *PATTERNS.split()])
def test_as_python_matches(pattern):
    expected = [bool(re.search(pattern, name)) for name in NAMES]
    assert NameList(NAMES).matching(pattern).tolist() == expected
    assert NameList([]).matching(pattern).tolist() == []


def test_patterns_that_would_backtrack_for_years():
    names = NameList(["std::alloc" * 2000, "std::alloc" * 2000 + "Foo"])
    for pattern in (".*std::.*alloc.*:.*Foo.*", "^([a-z:]+)+Foo"):
        assert names.matching(pattern).tolist() == [False, True]
