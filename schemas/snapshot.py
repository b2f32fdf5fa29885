"""The snapshot: a Parquet file with a row for each context. docs/formats.md describes it."""

VERSION = 1

# Keys of the file's metadata.
VERSION_KEY = b"memprof.snapshot.version"
TABLES_KEY = b"memprof.tables"  # JSON: the modules, and the locations with their frames
CHECKSUM_KEY = b"memprof.crc32"  # 8 hex digits, of all other bytes of the file

# The columns besides the MIB's fields.
ID_COLUMN = "context"
STACK_COLUMN = "stack"
HISTOGRAM_COLUMN = "access_histogram_values"
