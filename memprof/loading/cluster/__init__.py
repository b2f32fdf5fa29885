"""Merge profiles on a Dask cluster."""
