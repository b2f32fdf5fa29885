"""The YAML loader's limits."""

import pytest

from memprof.base.files.yaml_tree import BadYamlError, load_yaml


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_values_stay_text_and_know_their_lines(encoding):
    (document,) = load_yaml("a: no\r\nb: [010, 'é']\r\n".encode(encoding))
    assert document.root == {"a": "no", "b": ["010", "é"]}
    assert [(text.line, text.is_quoted) for text in document.root["b"]] == [(2, False), (2, True)]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[" * 100_000, "nests over 16"),
        ("a: &a [x, x]\nb: [*a, *a]", "an alias"),
        ("a: 1\na: 2", "a is given twice"),
        ("[a]: 1", "not text"),
    ],
    ids=["deep", "alias", "repeated key", "list as key"],
)
def test_what_is_refused(text, cause):
    with pytest.raises(BadYamlError, match=cause):
        load_yaml(text.encode())
