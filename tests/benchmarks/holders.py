"""Leaks and holders, on real programs and large heaps: python -m tests.benchmarks.holders

SOURCES is a directory with Debian's sources of ninja, leveldb and cJSON (`apt-get source`). They
are built in WORK. LeakSanitizer is GCC's liblsan.so, preloaded into the same binaries.
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import time
import warnings
from collections import Counter
from pathlib import Path

import memprof
from tests.benchmarks.measure import MEMPROF, compare
from tests.support.toolchain import call, tool

HERE = Path(__file__).parent
UNUSED = re.compile(r"test|bench|win|msvc|browse|getopt|minidump|\.in\.|leveldbutil|/c\.cc|Utils")
PROGRAMS = {  # the directory, its files, the compiler's words, and our main program
    "ninja": ("ninja-build-*/", ["src/*.cc"], "g++ -DUSE_PPOLL", None),
    "leveldb": (
        "leveldb-*/",
        ["db/*.cc", "table/*.cc", "util/*.cc"],
        "clang++-19 -DLEVELDB_PLATFORM_POSIX -I. -Iinclude",
        "fields_jobs/leveldb.cc",
    ),
    "cjson": ("cjson-*/", ["cJSON.c"], "gcc -I.", "fields_jobs/cjson.c"),
}
PLANTED = [  # the first of these statements in the file is removed
    ("cjson", "cJSON.c", "global_hooks.deallocate(item->valuestring);"),
    ("cjson", "cJSON.c", "global_hooks.deallocate(item->string);"),
    ("cjson", "cJSON.c", "cJSON_Delete(item->child);"),
    ("ninja", "src/build.cc", "delete subproc;"),
    ("leveldb", "db/builder.cc", "delete builder;"),
    ("leveldb", "db/builder.cc", "delete it;"),
    ("leveldb", "db/table_cache.cc", "delete tf->table;"),
    ("leveldb", "db/table_cache.cc", "delete tf;"),
    ("leveldb", "db/db_impl.cc", "delete tmp_batch_;"),
    ("leveldb", "table/table.cc", "delete meta;"),
]
LSAN_LEAK = re.compile(r"leak of (\d+) b.*\n.*\n +#1 \w+ +\(.*?([^/]+)\+(0x\w+)\)")


def build(name, sources, work, file=None, removed="", driver=None):
    """Returns the program's path. Objects are kept, except that of an edited file."""
    pattern, globs, words, usual_driver = PROGRAMS[name]
    driver = driver or usual_driver
    root, objects = next(sources.glob(pattern)), work / name / "o"
    compiler = [*words.split(), "-O1", "-g", "-w", "-DNDEBUG"]
    files = [f for each in globs for f in root.glob(each) if not UNUSED.search(f"/{f.name}")]
    objects.mkdir(parents=True, exist_ok=True)
    linked = []
    for source in [*files, HERE / driver] if driver else files:
        linked.append(objects / f"{source.stem}.o")
        if source == root / (file or ""):
            linked[-1], edited = work / "edited.o", work / source.name
            assert removed in source.read_text()
            edited.write_text(source.read_text().replace(removed, ";", 1))
            call(*compiler, f"-I{source.parent}", "-c", edited, "-o", linked[-1], cwd=root)
        elif not linked[-1].exists():
            call(*compiler, "-c", source, "-o", linked[-1], cwd=root)
    call(compiler[0], *linked, "-pthread", "-o", binary := work / name / name)
    return binary


def write_inputs(work):
    """A JSON file, a ninja manifest of 10,000 commands and one of three, and a CMake project."""
    rows = [{"name": f"row {n}", "tags": ["a", "b"], "size": n} for n in range(300)]
    (work / "input.json").write_text(json.dumps(rows))
    rule = "rule cc\n  command = true $flags $in $out\n"
    edges = (
        f"build obj/file_{n}.o: cc src/file_{n}.c\n  flags = -O2 -DN={n}\n" for n in range(10**4)
    )
    (work / "large.ninja").write_text(rule + "".join(edges))
    (work / "build.ninja").write_text(
        rule + "".join(f"build never_{n}: cc\n  pool = console\n" for n in range(3))
    )
    (work / "project").mkdir(exist_ok=True)
    files = [f"s{n}.c" for n in range(400)]
    for name in files:
        (work / "project" / name).touch()
    targets = "".join(f"add_library(l{n} {' '.join(files[n::20])})\n" for n in range(20))
    head = "cmake_minimum_required(VERSION 3.20)\nproject(p C)\n"
    (work / "project" / "CMakeLists.txt").write_text(head + targets)
    if not (work / "configured").exists():  # so that the recorded runs start no compiler
        call(tool("cmake"), "-S", "project", "-B", "configured", cwd=work)


def run(command, work, **variables):
    """Returns the process and its stderr. A Redis server gets some load, and is shut down."""
    with open(work / "stderr", "w+") as errors:
        environment = os.environ | {name: str(value) for name, value in variables.items()}
        streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL, "stderr": errors}
        process = subprocess.Popen(command, cwd=work, env=environment, **streams)
        if "redis" in str(command[0]):
            while not (work / "redis.sock").exists() and process.poll() is None:
                time.sleep(0.05)
            load = ("-n", 20_000, "-r", 10**9, "-P", 50, "-t", "set,lpush,hset,zadd", "-q")
            call(tool("redis-benchmark"), "-s", "redis.sock", *load, cwd=work)
            call(tool("redis-cli"), "-s", "redis.sock", "shutdown", "nosave", cwd=work)
        process.wait()
        errors.seek(0)
        return process, errors.read()


def judge(label, command, work):
    """Prints the leaked bytes that each tool finds, compared by the allocating call."""
    shutil.rmtree(work / "heap", ignore_errors=True)
    process, _ = run(
        command, work, LD_PRELOAD=work / "recorder.so", MEMPROF_OPTIONS="log_path=heap/p"
    )
    profile = memprof.load(work / "heap" / f"p.{process.pid}", shutil.which(command[0]))
    contexts, frames = profile.contexts().set_index("context"), profile.frames()
    leaked = contexts.leaked_size[contexts.leaked_size.astype(int) > 0]
    callers = frames[(frames.depth == 1) & frames.context.isin(leaked.index)]
    ours = Counter()
    for row in callers.itertuples():
        ours[row.address] += int(leaked[row.context])

    library = call(tool("gcc"), "-print-file-name=liblsan.so").decode().strip()
    process, report = run(
        command, work, LD_PRELOAD=library, LSAN_OPTIONS="symbolize=0:malloc_context_size=2"
    )
    theirs = Counter()
    for size, _, address in LSAN_LEAK.findall(report):
        theirs[int(address, 16)] += int(size)
    if process.returncode < 0:
        lost = re.findall(
            r"(?:definitely|indirectly) lost: ([\d,]+)", run(["valgrind", *command], work)[1]
        )
        label += " (LeakSanitizer crashes, so valgrind's total)"
        ours, theirs = (
            Counter(all=ours.total()),
            Counter(all=sum(int(n.replace(",", "")) for n in lost)),
        )
    figures = contexts.live_size.sum(), ours.total(), theirs.total()
    figures += (ours - theirs).total(), (theirs - ours).total()
    print(f"| {label} | {' | '.join(f'{each:,}' for each in figures)} |", flush=True)


def leaks(part, sources, work):
    print(
        "| program | live | leaked | LeakSanitizer | only ours | only its |\n|---"
        + "|--:" * 5
        + "|"
    )
    if part == "planted":
        for name, file, removed in PLANTED:
            command = [
                build(name, sources, work, file, removed),
                *["input.json"] * (name == "cjson"),
            ]
            judge(f"{name} without `{removed}`", command, work)
        return
    table = (
        "create table t as with recursive n(x) as (select 1 union select x + 1 from n limit 50000)"
    )
    commands = [
        ["cmake", "configured"],
        ["sqlite3", ":memory:", f"{table} select x, hex(x) from n; create index i on t(x)"],
        ["redis-server", "--port", "0", "--unixsocket", "redis.sock", "--save", ""],
        ["perl", HERE / "record_jobs" / "words.pl", "2000"],
        ["/usr/bin/python3", HERE / "record_jobs" / "modules.py", "5"],
        ["ninja", "-f", "large.ninja", "-t", "commands"],
    ]
    for command in commands:
        judge(Path(command[0]).name, command, work)


def named(sources, work, cmake):
    """Prints the share of the bytes under only variables and fields, and the largest nodes."""
    commands = {
        "ninja": [build("ninja", sources, work), "-f", "large.ninja", "-t", "commands"],
        "leveldb": [build("leveldb", sources, work, driver="holders_jobs/load.cc")],
    }
    if cmake:
        commands["CMake"] = [cmake, "-S", "project", "-B", "configured"]
    for name, command in commands.items():
        call(*MEMPROF, "run", "--holders", "-o", f"{name}.parquet", "--", *command, cwd=work)
        rows = memprof.load(work / f"{name}.parquet").holders()
        is_named = rows.path.map(lambda path: not any(step.startswith("(") for step in path))
        share = rows.own_size[is_named & rows.type.notna()].sum() / rows.own_size.sum()
        print(f"{name}: {share:.1%} of {rows.own_size.sum():,} bytes have a named, typed path")
        for row in rows.nlargest(20, "own_size").itertuples():
            print(
                f"{row.own_size:>10,}  {' > '.join(row.path)}  [{row.site_sources[0]}]", flush=True
            )


def cost(part, work):
    call(
        tool("g++"), "-O1", "-g", HERE / "holders_jobs" / "blocks.cpp", "-o", job := work / "blocks"
    )
    if part == "scan":
        library = call(tool("gcc"), "-print-file-name=liblsan.so").decode().strip()
        ours = ["env", f"LD_PRELOAD={work}/recorder.so", f"MEMPROF_OPTIONS=log_path={work}/heap/p"]
        theirs = ["env", f"LD_PRELOAD={library}"]
        commands = {
            "recorded, without the scan": [*ours, job, 10**6, "unscanned"],
            "recorded": [*ours, job, 10**6],
            "LeakSanitizer, without its scan": [*theirs, "LSAN_OPTIONS=detect_leaks=0", job, 10**6],
            "LeakSanitizer": [*theirs, "LSAN_OPTIONS=exitcode=0:symbolize=0", job, 10**6],
        }
        compare(commands)
        return
    record = [*MEMPROF, "run", "--holders", "-o", work / "blocks.parquet", "--", job]
    commands = {f"run --holders, {count:,} blocks": [*record, count] for count in (10**6, 10**7)}
    compare({**commands, "holders": [*MEMPROF, "holders", work / "blocks.parquet"]}, 1)


def main():
    parts = ["planted", "false", "named", "scan", "large"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sources", metavar="SOURCES", type=lambda text: Path(text).resolve())
    parser.add_argument("work", metavar="WORK", type=lambda text: Path(text).resolve())
    parser.add_argument("--cmake", help="a cmake that was built with -g")
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    args = parser.parse_args()
    warnings.simplefilter("ignore", memprof.MemprofWarning)
    args.work.mkdir(exist_ok=True)
    call(*MEMPROF, "probe", "-o", args.work / "recorder.so")
    write_inputs(args.work)
    for part in args.only:
        if part == "named":
            named(args.sources, args.work, args.cmake)
        elif part in ("planted", "false"):
            leaks(part, args.sources, args.work)
        else:
            cost(part, args.work)


if __name__ == "__main__":
    main()
