"""A mapped input that others cut or rewrite is an error with a message."""

import os
import signal
import subprocess
import sys

import pytest

from memprof.base.files.mapped import watching_inputs
from memprof.base.files.source import read_source
from memprof.errors import MemprofError
from tests.cli.shell import environment, errors, start
from tests.support.profiles import BASIC, TOUR

LARGE = BASIC.read_bytes() * (1 + (2 << 20) // BASIC.stat().st_size)  # so that it is mapped


def once_mapped(path, action):
    """Code that runs `action` on `path` just after that file is mapped."""
    return f"""
import mmap, os
path, real = {str(path)!r}, mmap.mmap
class changing(real):
    def __init__(self, number, *_, **__):
        if number >= 0 and os.path.samestat(os.fstat(number), os.stat(path)):
            {action}
mmap.mmap = changing
"""


@pytest.mark.parametrize(
    "action, options",
    [
        ("os.truncate(path, 0)", []),
        ("os.truncate(path, 1 << 20)", ["--keep-going"]),
        ("open(path, 'r+b').write(b'other')", ["--keep-going"]),
    ],
)
def test_a_profile(save, action, options):
    path, output = save(LARGE), save(b"old")
    process = start("merge", path, BASIC, "-o", output, *options, before=once_mapped(path, action))
    (line,) = errors(process.communicate()[1])
    assert f"{path}: was cut short or rewritten while it was read" in line
    assert (process.returncode, output.read_bytes()) == (2, b"old")


def test_a_file_may_change_once_it_is_read_or_be_replaced_by_another(save):
    first, second = save(LARGE), save(LARGE)
    with watching_inputs():
        read_source(first)
        os.truncate(first, 0)
        data = read_source(second).data
        os.replace(first, second)
        assert data[:] == LARGE


def test_the_change_is_the_error_whatever_it_caused(save):
    path = save(LARGE)
    with pytest.raises(MemprofError, match="while it was read"), watching_inputs():
        data = read_source(path).data
        os.truncate(path, 0)
        print(1 / data[0])


@pytest.mark.parametrize("is_ours_too", [False, True])
def test_a_fault_in_another_librarys_mapping_is_left_alone(save, is_ours_too):
    code = f"""
import mmap, os
from memprof.base.files.mapped import map_file, watching_inputs
with watching_inputs(), open({str(save(LARGE))!r}, "rb") as file:
    ours = {is_ours_too} and map_file(file, file.name)
    theirs = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    os.truncate(file.name, 0)
    theirs[0]
"""
    command = [sys.executable, "-c", code]
    done = subprocess.run(command, env=environment(), capture_output=True, text=True, timeout=60)
    assert (done.returncode, "was cut short" in done.stderr) == (-signal.SIGBUS, is_ours_too)


@pytest.mark.parametrize("size", [0, 5000])
def test_a_binary(save, size):
    binary = save(TOUR.read_bytes())
    cutting = once_mapped(binary, f"os.truncate(path, {size})")
    process = start("top", BASIC, "-b", binary, before=cutting)
    output, stderr = process.communicate()
    (line,) = errors(stderr)
    assert f"{binary}: was cut short" in line and (process.returncode, output) == (2, "")


def test_the_api_raises(save):
    path = save(LARGE)
    code = f"{once_mapped(path, 'os.truncate(path, 0)')}\nimport memprof; memprof.load(path)"
    command = [sys.executable, "-c", code]
    done = subprocess.run(command, env=environment(), capture_output=True, text=True, timeout=60)
    assert f"MemprofError: {path}: was cut short" in done.stderr and done.returncode == 1
