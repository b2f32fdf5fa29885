"""What `check` asks of an index: who can read it, and whether it still fits the source."""

from memprof.formats.indexed.reader import read_index
from memprof.formats.source import Source


def index_readers(source: Source) -> tuple[str, tuple[int, ...]]:
    """What the file is, and the clang releases that take hints from it. None reads the YAML."""
    file = read_index(source)
    return file.description, file.readers
