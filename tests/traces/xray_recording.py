"""Build inputs/xray/workload.cpp and record its logs.

`python -m tests.traces.xray_recording` makes the files in inputs/xray again. The expected
tables come from llvm-xray-22, never from memprof.
"""

import os
import tempfile
from pathlib import Path

from tests.support.toolchain import INPUTS, call, tool

FIXTURES = INPUTS / "xray"
BINARY = FIXTURES / "workload"
MODES = ("basic", "fdr")
SCENARIOS = ("calls", "threads", "exceptions", "events")


def build(binary, *flags, release=22):
    command = tool("clang++", release), "-O1", "-fxray-instrument", "-pthread", "workload.cpp"
    call(*command, f"-ffile-prefix-map={FIXTURES}=.", *flags, "-o", binary, cwd=FIXTURES)
    return binary


def record(binary, log, mode, scenario, rounds=12, buffer_size=1024, buffer_count=500):
    with tempfile.TemporaryDirectory(dir=log.parent) as folder:
        options, arguments = f"xray_logfile_base={folder}/", [scenario, rounds]
        threshold = "func_duration_threshold_us=0"
        if mode == "basic":
            options += " patch_premain=true xray_mode=xray-basic"
        else:
            arguments.append(f"{threshold}:buffer_size={buffer_size}:buffer_max={buffer_count}")
        environment = {**os.environ, "XRAY_OPTIONS": options, "XRAY_BASIC_OPTIONS": threshold}
        call(binary, *arguments, env=environment)
        (written,) = Path(folder).iterdir()
        written.chmod(0o644)
        return written.rename(log)


def llvm_account(log, *options):
    return call(tool("llvm-xray", 22), "account", log, *options).decode()


def llvm_account_in_time_order(log, *options):
    """llvm-xray accounts for threads correctly once it has sorted them into a basic log."""
    with tempfile.NamedTemporaryFile() as ordered:
        call(tool("llvm-xray", 22), "convert", "-sort", "-f=raw", "-o", ordered.name, log)
        ordered.write(b"\3\0\0\0")  # basic, version 3: `convert` copies an FDR log's header
        ordered.flush()
        return llvm_account(ordered.name, *options)


def main():
    build(BINARY, "-gmlt", "-Wl,--gc-sections")
    (FIXTURES / "workload.yaml").write_bytes(call(tool("llvm-xray", 22), "extract", BINARY))
    for mode in MODES:
        for scenario in SCENARIOS:
            log = record(BINARY, FIXTURES / f"{scenario}-{mode}.xray", mode, scenario)
            account = llvm_account_in_time_order if scenario == "threads" else llvm_account
            for suffix, name in ((".txt", "text"), (".csv", "csv")):
                table = account(log, "-m", BINARY, "-deduce-sibling-calls", f"-format={name}")
                log.with_suffix(suffix).write_text(table)


if __name__ == "__main__":
    main()
