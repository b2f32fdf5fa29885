"""The snapshot: a Parquet file with a row for each context. docs/formats.md describes it."""

VERSION = 3

# Keys of the file's metadata.
VERSION_KEY = b"memprof.snapshot.version"
TABLES_KEY = b"memprof.tables"  # JSON: modules, locations with their frames, processes and types
CHECKSUM_KEY = b"memprof.crc32"  # 8 hex digits, of all other bytes of the file

# The columns besides the measures.
ID_COLUMN = "context"
STACK_COLUMN = "stack"
HISTOGRAM_COLUMN = "access_histogram_values"
# From version 2:
SAMPLES_COLUMN = "live_change_samples"
CHANGES_COLUMN = "live_change_sizes"
TYPE_COLUMN = "type"
LONG_HISTOGRAM_COLUMN = "long_access_histogram"  # only if there is one
# From version 3:
BYTE_USES_COLUMN = "byte_uses"  # only if some were recorded
BY_RUN_SUFFIX = "_by_run"  # after the name of a measure; only in a merge
