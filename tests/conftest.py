import itertools

import pytest


@pytest.fixture
def save(tmp_path):
    """Write bytes or text to a new file in the test's folder, and return its path."""
    numbers = itertools.count()

    def write(content, name=None):
        path = tmp_path / (name or f"file{next(numbers)}.raw")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write
