"""The verdicts of `check` as text, JSON, JUnit XML and Markdown."""

import html
import re
from collections import Counter
from collections.abc import Sequence
from typing import Any
from xml.etree import ElementTree

from memprof.base.units import plural, printable
from memprof.check.verdict import Verdict
from memprof.output.terminal.layout import GREEN, RED, Style

_WORST_FIRST = ("fail", "warn", "pass")
_MARKDOWN_ROWS = 200  # a job summary may hold 1 MiB


def passed(verdicts: Sequence[Verdict]) -> bool:
    """Whether no check failed."""
    return all(verdict.status != "fail" for verdict in verdicts)


def tally(verdicts: Sequence[Verdict]) -> str:
    """Return the last line of the output: `1 failed, 5 passed, 0 warnings`."""
    counts = Counter(verdict.status for verdict in verdicts)
    return (
        f"{counts['fail']:,} failed, {counts['pass']:,} passed, {plural(counts['warn'], 'warning')}"
    )


def as_text(verdicts: Sequence[Verdict], style: Style) -> str:
    """Return a line for each pass and then for each failure. Warnings go to stderr instead."""
    marks = {"pass": style.paint("ok  ", GREEN), "fail": style.paint("FAIL", RED)}
    lines = [
        f"{mark}  {printable(verdict.message)}"
        for status, mark in marks.items()
        for verdict in verdicts
        if verdict.status == status
    ]
    return "\n".join([*lines, tally(verdicts), ""])


def as_json(verdicts: Sequence[Verdict]) -> dict[str, Any]:
    return {"passed": passed(verdicts), "checks": [verdict._asdict() for verdict in verdicts]}


def as_junit(verdicts: Sequence[Verdict]) -> str:
    """Return a JUnit XML document with a test case for each verdict."""
    failures = sum(verdict.status == "fail" for verdict in verdicts)
    counts = {"tests": str(len(verdicts)), "failures": str(failures), "errors": "0"}
    root = ElementTree.Element("testsuites", counts)
    suite = ElementTree.SubElement(root, "testsuite", {"name": "memprof check", **counts})
    for verdict in verdicts:
        names = {"classname": f"memprof.{verdict.check}", "name": printable(verdict.name)}
        case, message = ElementTree.SubElement(suite, "testcase", names), printable(verdict.message)
        if verdict.status == "fail":
            ElementTree.SubElement(case, "failure", message=message).text = message
        else:
            stream = "system-err" if verdict.status == "warn" else "system-out"
            ElementTree.SubElement(case, stream).text = message
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{ElementTree.tostring(root, "unicode")}\n'


def as_markdown(verdicts: Sequence[Verdict]) -> str:
    """Return a table for a CI job's summary, failures first."""
    marks = {"fail": "**fail**", "warn": "warning", "pass": "pass"}
    ordered = sorted(verdicts, key=lambda verdict: _WORST_FIRST.index(verdict.status))
    lines = [
        f"### memprof check {'passed' if passed(verdicts) else 'failed'}",
        "",
        tally(verdicts),
        "",
        "| result | check | details |",
        "|---|---|---|",
        *(
            f"| {marks[v.status]} | {v.check} | {_plain(v.message)} |"
            for v in ordered[:_MARKDOWN_ROWS]
        ),
    ]
    if len(ordered) > _MARKDOWN_ROWS:
        lines += ("", f"And {len(ordered) - _MARKDOWN_ROWS:,} more, which --json lists.")
    return "\n".join([*lines, ""])


def _plain(text: str) -> str:
    """Escape text so that no symbol or path is read as Markdown or HTML."""
    escaped = re.sub(r"[\\`*_\[\]|~$#@!]", r"\\\g<0>", printable(text))
    return html.escape(escaped, quote=False)
