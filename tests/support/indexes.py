"""The files of inputs/indexed, and small indexes made from YAML."""

from collections import Counter

import yaml

from tests.support.cli import memprof
from tests.support.toolchain import INPUTS

FOLDER = INPUTS / "indexed"
CACHE, LIBRARY, MOVED = FOLDER / "cache", FOLDER / "libledger.so", FOLDER / "moved"
LONG1, LONG2, BRIEF = (FOLDER / f"{name}.raw" for name in ("long1", "long2", "brief"))
LLVM_INDEX = FOLDER / "cache-22-v3.profdata"
ONE_SECOND = ("--cold-lifetime", 1)

COLD = {"AllocCount": 1, "TotalSize": 100, "TotalLifetime": 300_000}
BUSY = {"AllocCount": 1, "TotalSize": 100, "TotalLifetime": 1}


def index_yaml(*sites):
    """Each site is (stack, figures), and a stack is the names of its functions, leaf first."""
    records = {}
    for stack, figures in sites:
        frames = [
            {"Function": name, "LineOffset": 1, "Column": 2, "IsInlineFrame": False}
            for name in stack
        ]
        block = {"TotalLifetimeAccessDensity": 0} | figures
        records.setdefault(stack[0], []).append({"Callstack": frames, "MemInfoBlock": block})
    listed = [{"GUID": name, "AllocSites": found} for name, found in records.items()]
    return yaml.safe_dump({"HeapProfileRecords": listed}, explicit_start=True)


def records_in(text):
    """What HeapProfileRecords YAML says, whatever its order: GUID, (allocation and call sites)."""

    def stack(frames):
        return tuple(tuple(frame.values()) for frame in frames)

    *_, document = yaml.load_all(text, yaml.CSafeLoader)
    return {
        record["GUID"]: (
            Counter(
                (stack(site["Callstack"]), tuple(site["MemInfoBlock"].items()))
                for site in record.get("AllocSites", ())
            ),
            {stack(site["Frames"]) for site in record.get("CallSites", ())},
        )
        for record in document.get("HeapProfileRecords", ())
    }


def records(path):
    return records_in(memprof("show", path).text)


def blocks(path):
    """The MemInfoBlock of each allocation site, the largest first."""
    found = [dict(block) for sites, _ in records(path).values() for _, block in sites.elements()]
    return sorted(found, key=lambda block: (-block["TotalSize"], block["TotalLifetime"]))


def contexts(path, *words):
    """Function: (allocations, bytes, hotness at 1 s), by the first frame outside make_buffer."""
    document = memprof(
        "top", path, *words, *ONE_SECOND, "--by", "context", "--json", "-n", 0
    ).json()
    return {
        next(name for name in row["stack"] if "make_buffer" not in name): (
            row["alloc_count"],
            row["total_size"],
            row["hotness"],
        )
        for row in document["rows"]
    }
