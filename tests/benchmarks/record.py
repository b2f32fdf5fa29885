"""What recording costs, beside the bare program and heaptrack: python -m tests.benchmarks.record"""

import argparse
import os
import shlex
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from memprof.base.files.source import read_source
from memprof.formats.recording.as_dump import dump_of
from memprof.formats.recording.reader import read_recording, used_size
from tests.benchmarks.measure import MEMPROF, Cached, compare
from tests.support.toolchain import call, tool

JOBS = Path(__file__).with_name("record_jobs")
WORKLOAD = Path(__file__).with_name("workload.cpp")
REDIS_KEYS = 500_000


def ways(folder):
    """The words that go before a command, for each way to run it."""
    preload = ["env", f"LD_PRELOAD={folder}/recorder.so", f"MEMPROF_OPTIONS=log_path={folder}/heap"]
    return {
        "bare": ["env"],
        "recorded": preload,
        "sample=512KiB": [*preload[:-1], f"{preload[-1]}:sample=512KiB"],
    }


def program_cost(name, command, folder, repeats):
    print(name)
    compare({way: [*before, *command] for way, before in ways(folder).items()}, repeats)
    for file in folder.glob("heap.*"):
        file.unlink()


def serve_redis(before, folder):
    """Fill a server and read it back. Return its PID, CPU seconds and peak RSS in bytes."""
    socket = folder / "redis.sock"
    words = [tool("redis-server"), "--port", "0", "--unixsocket", socket, "--save", ""]
    server = subprocess.Popen([*before, *words], stdout=subprocess.DEVNULL, cwd=folder)
    while not socket.exists() and server.poll() is None:
        time.sleep(0.01)
    load = ["-n", REDIS_KEYS, "-r", 10**9, "-d", 400, "-P", 8, "-t", "set,get", "-q"]
    call(tool("redis-benchmark"), "-s", socket, *load)
    server.terminate()
    _, server.returncode, usage = os.wait4(server.pid, 0)
    return server.pid, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024


def redis_cost(folder, repeats):
    before = ways(folder)
    rounds = [{way: serve_redis(before[way], folder) for way in before} for _ in range(repeats)]
    cpu, rss = (
        {way: statistics.median(each[way][figure] for each in rounds) for way in before}
        for figure in (1, 2)
    )
    print("Redis\n| server | CPU s | peak MB | CPU ratio |\n|---|--:|--:|--:|")
    for way in before:
        print(f"| {way} | {cpu[way]:.3f} | {rss[way] / 1e6:.0f} | {cpu[way] / cpu['bare']:.2f} |")
    file = folder / f"heap.{rounds[-1]['recorded'][0]}.probe"
    dump = dump_of(read_recording(read_source(file, used_size=used_size)))
    blocks = int(dump.columns["peak_count"].sum())
    each = (rss["recorded"] - rss["bare"]) / blocks
    print(f"\n{each:.1f} bytes more for each of {blocks:,} blocks, with the contexts\n")


def from_start_to_answer(command, folder):
    recording = shlex.join([tool("heaptrack"), "-o", f"{folder}/trace", *map(str, command)])
    answer = f"{tool('heaptrack_print')} {shlex.quote(str(folder))}/trace.*"
    run = [*MEMPROF, "run", "-o", folder / "out.parquet", "--", *command]
    print("from start to answer")
    compare(
        {
            "heaptrack and heaptrack_print": ["sh", "-c", f"{recording} && {answer}"],
            "memprof run": run,
            "memprof run, symbols cached": Cached(run),
        }
    )


def main():
    parts = ["perl", "python", "redis", "threads", "answer"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument("--repeats", type=int, default=7)
    parser.add_argument("--rounds", type=int, default=250_000, help="of the job to an answer")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        threads = folder / "threads"
        call(tool("g++"), "-O2", "-g1", "-pthread", WORKLOAD, "-o", threads)
        call(*MEMPROF, "probe", "-o", folder / "recorder.so")
        programs = {
            "perl": [tool("perl"), JOBS / "words.pl", 300_000],
            "python": ["/usr/bin/python3", JOBS / "modules.py", 150],
            "threads": [threads, 1_000_000],
        }
        for program, command in programs.items():
            if program in args.only:
                program_cost(program, command, folder, args.repeats)
        if "threads" in args.only:
            recorded = [*ways(folder)["recorded"], threads]
            print("memory over time")
            compare({"recorded": [*recorded, 10**6], "4 times as long": [*recorded, 4 * 10**6]}, 1)
        if "redis" in args.only:
            redis_cost(folder, args.repeats)
        if "answer" in args.only:
            from_start_to_answer([threads, args.rounds], folder)


if __name__ == "__main__":
    main()
