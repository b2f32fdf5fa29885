"""Bytes and text in, and output that is written whole."""
