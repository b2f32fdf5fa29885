"""The outcome of one check."""

from typing import Literal, NamedTuple

Status = Literal["pass", "warn", "fail"]


class Verdict(NamedTuple):
    check: str  # compatibility, headers, health, growth, budget or hints
    name: str  # what was checked; the same in every run, so that CI can follow it
    status: Status
    message: str


def verdict(check: str, name: str, passed: bool, message: str) -> Verdict:
    """Return a verdict that passes or fails."""
    return Verdict(check, name, "pass" if passed else "fail", message)
