"""Decode x86-64 machine code, and follow a pointer through it."""
