"""`memprof xray account` against llvm-xray-22, and `memprof pt info` against lldb-22.

Run `python -m tests.benchmarks.traces`. It needs clang-22 too, and 400 MB of temporary files.
"""

import argparse
import tempfile
from pathlib import Path

from tests.benchmarks.measure import MEMPROF, compare
from tests.support.toolchain import call, tool
from tests.traces import pt_synthesis, xray_recording
from tests.traces.lldb import lldb_info, our_info

RECORDS_PER_ROUND = 25.33  # of the workload's `calls` scenario, on average
STEPS_PER_PSB = 12_000  # about 4 KiB of packets


def xray(folder, records):
    binary = xray_recording.build(folder / "workload", "-gmlt")
    for mode in xray_recording.MODES:
        # Eight large buffers: llvm-xray shuffles more than sixteen, and then fails.
        rounds = round(records / RECORDS_PER_ROUND)
        log = xray_recording.record(
            binary, folder / "log", mode, "calls", rounds, buffer_size=2 * records, buffer_count=8
        )
        words = ["account", log, f"--instr_map={binary}", "--format=csv"]
        commands = {
            "llvm-xray-22": [tool("llvm-xray", 22), *words],
            "memprof": [*MEMPROF, "xray", *words],
        }
        theirs, ours = (call(*command).decode() for command in commands.values())
        assert ours == theirs
        calls = sum(int(row.split(",")[1]) for row in ours.splitlines()[1:])
        print(f"XRay, {mode}: {2 * calls:,} entries and exits, {log.stat().st_size / 1e6:.0f} MB\n")
        compare(commands, repeats=5)


def intel_pt(folder, instructions):
    steps = pt_synthesis.run()
    runs = -(-instructions // len(steps))
    one_run = bytes(pt_synthesis.Packets().visit(steps, psb_every=STEPS_PER_PSB))
    bundle = pt_synthesis.per_thread(folder, {1: one_run * runs})
    assert our_info(bundle) == lldb_info(bundle)
    print(f"Intel PT: {runs * len(steps):,} instructions, {len(one_run) * runs / 1e6:.1f} MB\n")
    script = ["-o", f"trace load {bundle}", "-o", "thread trace dump info all"]
    commands = {
        "lldb-22": [tool("lldb", 22), "-x", "-b", *script],
        "memprof": [*MEMPROF, "pt", "info", bundle],
    }
    compare(commands, repeats=5)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--records", type=int, default=10_000_000, help="0 skips XRay")
    parser.add_argument("--instructions", type=int, default=5_000_000, help="0 skips Intel PT")
    args = parser.parse_args()
    for benchmark, size in ((xray, args.records), (intel_pt, args.instructions)):
        if size:
            with tempfile.TemporaryDirectory() as folder:
                benchmark(Path(folder), size)


if __name__ == "__main__":
    main()
