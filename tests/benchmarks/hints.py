"""What hints gain in ninja: the pages that it touches while it runs commands, and its CPU time.

python -m tests.benchmarks.hints SOURCES WORK

SOURCES is where `apt-get source ninja-build` was run. The job is a full build of a project from
ninja's own generator of Chromium-like manifests, with `true` for the compiler. Every build of ninja
has ThinLTO and jemalloc. The hints come from a recording of another project (another seed).
"""

import argparse
import os
import re
import statistics
import subprocess
import sys
from pathlib import Path

from tests.benchmarks.measure import MEMPROF

CLANG = ("clang++-22", "-O2", "-w", "-DNDEBUG", "-DUSE_PPOLL")
WINDOW = 200  # commands
LIFETIME = ("--cold-lifetime", 1)
NOT_OF_NINJA = re.compile(r"test|bench|win32|\.in\.|browse")


def call(*command, cwd=None):
    words = list(map(str, command))
    return subprocess.run(words, cwd=cwd, check=True, stdout=subprocess.PIPE, text=True).stdout


def build(source, objects, binary, compiling, linking):
    """Compile ninja into the folder `objects` and link it, unless that has been done."""
    files = [path for path in source.glob("src/*.cc") if not NOT_OF_NINJA.search(path.name)]
    if not binary.exists():
        objects.mkdir(exist_ok=True)
        for path in files:
            if not (objects / f"{path.stem}.o").exists():
                call(*CLANG, *compiling, "-c", path, cwd=objects)
        call(*CLANG, *sorted(objects.glob("*.o")), *linking, "-o", binary)
    return binary


def project(source, folder, seed, targets):
    """Write a project whose commands do nothing, and return ninja's arguments for building it."""
    manifest = folder / "build.ninja"
    if not manifest.exists():
        generator = source / "misc/write_fake_manifests.py"
        call(sys.executable, generator, "--sources=src", "-S", seed, "-t", targets, folder)
        manifest.write_text(re.sub(r"(?m)^(cxx|alink) = .*", r"\1 = true", manifest.read_text()))
    for log in folder.glob(".ninja_*"):
        log.unlink()
    return "-C", str(folder), "-j2"


def take_touched_pages(pid):
    """Return how many anonymous pages were touched since the last call."""
    smaps = Path(f"/proc/{pid}/smaps").read_text()
    anonymous = re.findall(r"(?ms)^\S+ rw-p 0+ 00:00 0 .*?^Referenced: +(\d+)", smaps)
    for action in "14":  # 1 clears the accessed bits, and 4 flushes the TLB, which would hide them
        Path(f"/proc/{pid}/clear_refs").write_text(action)
    return sum(map(int, anonymous)) // 4


def touched_pages(binary, arguments, window):
    """Return the mean pages for each `window` commands; with no window, for all the commands."""
    counts = []
    with subprocess.Popen([binary, *arguments], stdout=subprocess.PIPE, text=True) as ninja:
        for line in ninja.stdout:
            if status := re.match(r"\[(\d+)/(\d+)\]", line):
                done, last = int(status[1]), int(status[2]) - WINDOW  # well before it exits
                if done <= last and (done - 1) % (window or last - 1) == 0:
                    counts.append(take_touched_pages(ninja.pid))
    return statistics.mean(counts[1:])


def own_cpu_seconds(binary, arguments):
    """Return the CPU time of ninja without its commands."""
    with subprocess.Popen([binary, *arguments], stdout=subprocess.DEVNULL) as ninja:
        os.waitid(os.P_PID, ninja.pid, os.WEXITED | os.WNOWAIT)
        return int(Path(f"/proc/{ninja.pid}/schedstat").read_text().split()[0]) / 1e9


def builds(source, work, targets):
    """Record ninja, and return its builds without and with hints. Only their linking differs."""
    recorded, run, index = work / "recorded", work / "run.raw", work / "ninja.profdata"
    flags = call(*MEMPROF, "flags").split()
    build(source, work / "recorded-objects", recorded, flags, flags)
    if not run.exists():
        job = project(source, work / "training", 1, targets)
        call(*MEMPROF, "run", "-o", run, "--", recorded, *job)
    call(*MEMPROF, "merge", run, "-b", recorded, *LIFETIME, "-o", index)
    flags = call(*MEMPROF, "flags", "--use", index, *LIFETIME, "--jemalloc").split()
    links = {"plain": ["-flto=thin", "-fuse-ld=lld", "-ljemalloc"], "hinted": flags}
    binaries = {n: build(source, work / "objects", work / n, flags, links[n]) for n in links}
    print(call(*MEMPROF, "check", index, "-b", binaries["hinted"], *LIFETIME), flush=True)
    return binaries


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sources", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--targets", type=int, default=150)
    parser.add_argument("--repeats", type=int, default=3)
    args = parser.parse_args()
    source, work = next(args.sources.resolve().glob("ninja-build-*/")), args.work.resolve()
    work.mkdir(exist_ok=True)
    binaries = builds(source, work, args.targets)

    def measure(binary):
        def job():
            return project(source, work / "measured", 2, args.targets)

        pages = [touched_pages(binary, job(), window) for window in (WINDOW, None)]
        return *pages, own_cpu_seconds(binary, job())

    rounds = [list(map(measure, binaries.values())) for _ in range(args.repeats)]
    rows = [
        list(map(statistics.median, zip(*runs, strict=True))) for runs in zip(*rounds, strict=True)
    ]
    print(f"| build | pages for {WINDOW} commands | pages for all commands | CPU s |")
    print("|---|--:|--:|--:|")
    for label, row in zip(binaries, rows, strict=True):
        cells = (
            f"{ours:.4g} ({ours / plain:.2f})" for ours, plain in zip(row, rows[0], strict=True)
        )
        print(f"| {label} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
