"""A process that is killed at any moment leaves a file that is off by one call a thread at most."""

import random
import subprocess
import time

import numpy as np
import pytest

from memprof.formats.recording.as_dump import dump_of
from tests.record.plain import ALLOCATORS, linked_with, recording_in
from tests.record.recording import by_hand

KILLS = 75  # for each allocator
SIZES = (100, 100_000)


@pytest.mark.parametrize("allocator", ALLOCATORS)
def test_kills_at_random_moments(probe, plain, tmp_path, allocator):
    binary, moments = plain("books.c", *linked_with(allocator)), random.Random(allocator)
    for kill in range(KILLS):
        threads, folder = moments.choice((1, 2, 5)), tmp_path / str(kill)
        command = [binary, tmp_path / "books", str(threads)]
        with subprocess.Popen(command, env=by_hand(probe, folder), stdout=subprocess.PIPE) as child:
            child.stdout.readline()
            time.sleep(moments.random() ** 3 * 0.05)
            dump_of(recording_in(folder))  # while it is being written
            child.kill()
        count, total, live = np.fromfile(tmp_path / "books", np.int64).reshape(-1, 3).sum(axis=0)
        dump = dump_of(recording_in(folder))
        is_ours = np.isin(dump.columns["max_size"], SIZES)
        ours = {name: int(values[is_ours].sum()) for name, values in dump.columns.items()}
        assert 0 <= ours["alloc_count"] - count <= threads
        assert 0 <= ours["total_size"] - total <= threads * max(SIZES)
        assert abs(ours["live_size"] - live) <= threads * max(SIZES)
        assert ours["live_size"] <= ours["peak_size"] + threads * max(SIZES)
        assert dump.processes[0].ending.kind == "running"
        assert dump.missing["max_lifetime"].tolist() == (dump.columns["live_count"] > 0).tolist()
        for file in folder.iterdir():
            file.unlink()
