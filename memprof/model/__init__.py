"""Columnar data and the merge core. Nothing here does I/O."""
