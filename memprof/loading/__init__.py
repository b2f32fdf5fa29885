"""Paths and binaries in, the model out."""
