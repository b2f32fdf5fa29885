import pytest

from memprof.symbols.dwarf import entries, scope_ranges


def read_in_bulk(monkeypatch):
    """Read small files as large ones are read, with run-ups so short that many go astray."""
    monkeypatch.setattr(entries, "STRETCH_BYTES", 23)
    monkeypatch.setattr(entries, "RUN_UP_BYTES", 20)
    monkeypatch.setattr(entries, "MIN_WALKERS", 1)
    monkeypatch.setattr(scope_ranges, "MIN_ENTRIES", 1)


@pytest.fixture(params=["alone", "in bulk"])
def both_readers(request, monkeypatch):
    if request.param == "in bulk":
        read_in_bulk(monkeypatch)
