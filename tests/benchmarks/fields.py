"""`memprof fields`: its cost, and how much of real programs it types.

python -m tests.benchmarks.fields cost BINARY RUN [--peer MEMPROF]
python -m tests.benchmarks.fields array
python -m tests.benchmarks.fields programs SOURCES WORK

SOURCES is where `apt-get source ninja-build leveldb libjsoncpp lua5.4` was run. Each program is
built once into WORK, where NAME.sites lists every answer beside its line of source, for checking.
"""

import argparse
import json
import linecache
import re
import subprocess
import tempfile
from dataclasses import replace
from pathlib import Path

from memprof.analysis.fields import type_reports
from memprof.analysis.sites.attribution import attribute
from memprof.loading.loader import merge_inputs
from memprof.loading.reading import Reading
from memprof.record.flags import compile_flags, link_flags
from tests.benchmarks.measure import MEMPROF, compare

JOBS = Path(__file__).with_name("fields_jobs")
FLAGS = ["-O2", "-w", "-DNDEBUG", *compile_flags(True, types=True), *link_flags(True)]
NOT_OF_NINJA = r"test|bench|win32|\.in\.|browse"
NOT_OF_LEVELDB = r"test|windows|leveldbutil|/c\.cc|dumpfile"


def call(*command, cwd):
    return subprocess.run(list(map(str, command)), cwd=cwd, check=True, capture_output=True).stdout


def cost(args):
    inputs = [args.run, "-b", args.binary]
    commands = {"`top`": [args.peer, "top", *inputs], "`fields`": [*MEMPROF, "fields", *inputs]}
    compare(commands, args.repeats)


def array(args):
    with tempfile.TemporaryDirectory() as folder:
        call("clang-22", *FLAGS, JOBS / "array.c", "-o", "array", cwd=folder)
        call("env", "MEMPROF_OPTIONS=log_path=heap", "./array", cwd=folder)
        inputs = [*Path(folder).glob("heap.*"), "-b", f"{folder}/array"]
        call(*MEMPROF, "merge", *inputs, "-o", "array.parquet", cwd=folder)
        sources = {"raw": inputs, "snapshot": [f"{folder}/array.parquet"]}
        commands = {
            f"`{command}`, {kind}": [*MEMPROF, *command.split(), *words]
            for kind, words in sources.items()
            for command in ("fields", "top --offsets")
        }
        compare(commands, args.repeats)


def programs(args):
    work = args.work.resolve()
    work.mkdir(exist_ok=True)
    ninja, leveldb, jsoncpp, lua = (
        next(args.sources.resolve().glob(f"{name}-*/"))
        for name in ("ninja-build", "leveldb", "libjsoncpp", "lua5.4")
    )
    write_inputs(work)
    lua_words = [*files(lua, "src/*.c", "luac"), "-DLUA_USE_LINUX", "-I.", "-lm"]
    leveldb_words = [JOBS / "leveldb.cc", f"-I{leveldb}", f"-I{leveldb}/include"]
    for part in ("db", "table", "util"):
        leveldb_words += files(leveldb, f"{part}/*.cc", NOT_OF_LEVELDB)
    jobs = {
        "ninja": (files(ninja, "src/*.cc", NOT_OF_NINJA), ["-n"]),
        "leveldb": (
            [*leveldb_words, "-DLEVELDB_PLATFORM_POSIX", "-DLEVELDB_HAS_PORT_CONFIG_H=0"],
            [],
        ),
        "jsoncpp": (
            [*files(jsoncpp, "src/*/*.cpp", "test_lib"), f"-I{jsoncpp}/include"],
            ["d.json"],
        ),
        "lua": (lua_words, [JOBS / "lua.lua"]),
        "lua-without-sources": ([*lua_words, f"-ffile-prefix-map={lua}=/gone"], [JOBS / "lua.lua"]),
    }
    print("| program | allocations typed | bytes typed | sites |\n|---|--:|--:|--:|")
    for name, (words, arguments) in jobs.items():
        print_coverage(name, recorded(work, name, words, arguments), work)


def files(folder, pattern, unwanted):
    paths = sorted(folder.glob(pattern))
    return [path for path in paths if not re.search(unwanted, f"/{path.relative_to(folder)}")]


def write_inputs(work):
    objects = [f"obj/file{n}.o" for n in range(3000)]
    (work / "build.ninja").write_text(
        "rule cc\n  command = cc $defs -c $in -o $out\n  depfile = $out.d\n  deps = gcc\n"
        "rule link\n  command = cc $in -o $out\npool heavy\n  depth = 2\n"
        + "".join(
            f"build {name}.c: phony\nbuild {name}: cc {name}.c\n  defs = -DFILE_NUMBER={number}\n"
            for number, name in enumerate(objects)
        )
        + f"build app: link {' '.join(objects)}\n  pool = heavy\n"
    )
    people = [
        {
            "name": f"customer number {n}",
            "tags": ["a", n],
            "home": {"street": "long " * 6, "x": n / 3},
        }
        for n in range(1500)
    ]
    (work / "d.json").write_text(f"// the customers, by number\n{json.dumps(people, indent=1)}")
    (work / "lua5.4-deb-multiarch.h").write_text('#define DEB_HOST_MULTIARCH "none"\n')


def recorded(work, name, words, arguments):
    if not (work / name).exists():
        compiler = "clang-22" if name.startswith("lua") else "clang++-22"
        call(compiler, *FLAGS, *words, "-o", name, cwd=work)
    call(*MEMPROF, "run", "-o", f"{name}.parquet", "--", f"./{name}", *arguments, cwd=work)
    return attribute(merge_inputs(Reading.of([f"{work}/{name}.parquet"])))


def print_coverage(name, attribution, work):
    reports, mibs = type_reports(attribution), attribution.heap.mibs
    shares = [
        sum(mibs.total(column, each.contexts) for each in reports) / mibs.total(column)
        for column in ("alloc_count", "total_size")
    ]
    sites = {
        (replace(each, parts=[(answer, rows[at : at + 1])]).site, answer.name, answer.evidence)
        for each in reports
        for answer, rows in each.parts
        for at in range(len(rows))
    }
    with open(work / f"{name}.sites", "w") as listing:
        for site, type_name, evidence in sorted(sites):
            file, _, line = site.rpartition(":")
            text = linecache.getline(file, int(line)).strip() if line.isdecimal() else ""
            print(site, type_name, evidence, text, sep="\t", file=listing)
    print(f"| {name} | {shares[0]:.1%} | {shares[1]:.1%} | {len(sites)} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=3)
    parts = parser.add_subparsers(required=True)
    for part, paths in ((cost, "binary run"), (array, ""), (programs, "sources work")):
        options = parts.add_parser(part.__name__)
        options.set_defaults(part=part)
        for name in paths.split():
            options.add_argument(name, type=Path)
        if part is cost:
            options.add_argument("--peer", default=MEMPROF[0], help="the memprof whose top to run")
    args = parser.parse_args()
    args.part(args)


if __name__ == "__main__":
    main()
