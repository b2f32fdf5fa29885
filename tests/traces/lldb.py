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


def lldb(bundle, command):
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
