"""The snapshot: a heap with its names, in Parquet."""
