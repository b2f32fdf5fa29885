"""What lldb-22 says of a bundle, and the same of memprof without what only memprof prints."""

import ctypes
import json
import re

from tests.support.cli import memprof
from tests.support.toolchain import call, missing, tool


def need_libipt():
    try:
        ctypes.CDLL("libipt.so.2")
    except OSError:
        missing("libipt")


class _Version(ctypes.Structure):
    _fields_ = (("numbers", ctypes.c_uint8 * 8), ("extension", ctypes.c_char_p))


def libipt_release(library):
    library.pt_library_version.restype = _Version
    return tuple(library.pt_library_version().numbers[:2])


def lldb(bundle, command):
    """With a later libipt, LLDB counts events that did not happen, and loses PSB blocks."""
    if libipt_release(ctypes.CDLL("libipt.so.2")) != (2, 0):
        missing("libipt 2.0 for LLDB")
    output = call(tool("lldb", 22), "-x", "-b", "-o", f"trace load {bundle}", "-o", command)
    return output.decode().split(f"(lldb) {command}\n")[1]


def lldb_info(bundle):
    """LLDB prints its objects back to back."""
    text = lldb(bundle, "thread trace dump info all --json")
    return _without_timings(json.loads("[" + re.sub(r"(?m)^\}\s*\{", "},{", text) + "]"))


def our_info(bundle):
    threads = memprof("pt", "info", bundle, "--json").json()
    for thread in threads:
        del thread["threadStats"]["instructionCount"]
    return _without_timings(threads)


def _without_timings(threads):
    for thread in threads:
        for part in ("threadStats", "globalStats"):
            thread[part]["timingInSeconds"] = list(thread[part]["timingInSeconds"])
    return threads
