"""Fuzzing of every parser. See tests/support/fuzz.py."""
