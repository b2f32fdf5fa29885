"""Follow the first advice of `memprof fields` in real programs, and measure the fall in peak RSS.

python -m tests.benchmarks.advice SOURCES WORK [PROGRAM...]

SOURCES is where `apt-get source cjson libconfig ninja-build` was run. Each program is recorded,
changed as advised, tested with its own tests, and run without memprof before and after the change.
The advice is the first under glibc. The same change is then measured under the other allocators.
"""

import argparse
import json
import os
import re
import shutil
import statistics
import subprocess
from pathlib import Path
from typing import NamedTuple

from tests.benchmarks.measure import MEMPROF

JOBS = Path(__file__).with_name("fields_jobs")
PRELOADS = {"glibc": "", "jemalloc": "libjemalloc.so.2", "mimalloc": "libmimalloc.so.2"}
PRELOADS["tcmalloc"] = "libtcmalloc_minimal.so.4"
RULES = "std::map<std::string, const Rule*>"


class Program(NamedTuple):
    """The commands are run by bash in a copy of the sources."""

    package: str
    build: str  # makes $OUT with $FLAGS
    arguments: list
    test: str
    headers: dict  # the file that declares each type
    edits: dict  # by type and advice: (file, old text, new text), beyond a new order of members


PROGRAMS = {
    "cjson": Program(
        "cjson",
        f"clang-22 $FLAGS -I. cJSON.c {JOBS}/cjson.c -lm -o $OUT",
        ["../input.json"],
        "cmake -B tested -DENABLE_CJSON_UTILS=On -DENABLE_CUSTOM_COMPILER_FLAGS=Off "
        "&& cmake --build tested && ctest --test-dir tested",
        {"cJSON": "cJSON.h"},
        {
            # These initialisers list the members by position.
            "reorder cJSON": [
                (file, "NULL, 0, 0, NULL", "0, NULL, 0, NULL")
                for file in ("cJSON_Utils.c", "tests/misc_tests.c")
            ]
        },
    ),
    "libconfig": Program(
        "libconfig",
        f"clang-22 $FLAGS -std=gnu99 -Ilib lib/*.c {JOBS}/libconfig.c -o $OUT",
        ["../input.cfg"],
        "gcc -w -Ilib -Itinytest lib/*.c tinytest/tinytest.c tests/tests.c -o tested "
        "&& cd tests && ../tested",
        {"config_setting_t": "lib/libconfig.h"},
        {},
    ),
    "ninja": Program(
        "ninja-build",
        r"clang++-22 $FLAGS $(ls src/*.cc | grep -Ev 'test|bench|win32|\.in\.|browse') -o $OUT",
        ["-C", "..", "-n", "--quiet"],
        r"clang++-22 -w $(ls src/*.cc | grep -Ev 'perftest|bench|win32|\.in\.|browse|/ninja\.cc"
        "|includes_normalize|msvc') -o tested && ./tested",
        {},
        {
            "move BindingEnv rules_": [
                ("src/eval_env.h", f"  {RULES} rules_;", f"  {RULES}* rules_ = nullptr;"),
                (
                    "src/eval_env.cc",
                    "  rules_[rule->name()]",
                    f"  if (!rules_) rules_ = new {RULES};\n  (*rules_)[rule->name()]",
                ),
                ("src/eval_env.cc", "rules_.find", "Rules(rules_).find"),
                ("src/eval_env.cc", "rules_.end", "Rules(rules_).end"),
                ("src/eval_env.cc", "return rules_;", "return Rules(rules_);"),
                ("src/eval_env.cc", "::iterator i = Rules", "::const_iterator i = Rules"),
                (
                    "src/eval_env.cc",
                    "using namespace std;",
                    f"using namespace std;\nstatic const {RULES}& Rules(const {RULES}* rules) "
                    f"{{ static const {RULES} none; return rules ? *rules : none; }}",
                ),
            ]
        },
    ),
}


def write_inputs(work):
    people = [
        {"name": f"customer {n}", "tags": ["a", n], "home": {"street": "High Street", "x": n / 3}}
        for n in range(50_000)
    ]
    (work / "input.json").write_text(json.dumps(people))
    hosts = (f'{{ name = "host{n}"; port = {n}; weights = [1, 2, 3]; }}' for n in range(50_000))
    (work / "input.cfg").write_text("hosts = (\n" + ",\n".join(hosts) + ");\n")
    (work / "build.ninja").write_text(
        "rule cc\n  command = cc $defs -c $in -o $out\n"
        + "".join(
            f"build file{n}.c: phony\nbuild file{n}.o: cc file{n}.c\n  defs = -DNUMBER={n}\n"
            for n in range(50_000)
        )
    )


def run(folder, *command, **variables):
    done = subprocess.run(
        list(map(str, command)), cwd=folder, env=os.environ | variables, capture_output=True
    )
    if done.returncode:
        raise SystemExit(f"{command} failed:\n{(done.stdout + done.stderr).decode()[-3000:]}")
    return done


def built(folder, program, name, flags=""):
    if not (folder / name).exists():
        run(folder, "bash", "-c", program.build, OUT=name, FLAGS=f"-O1 -w -DNDEBUG {flags}")
    return folder / name


def first_advice(folder, program, preload, name=None):
    """Returns the first advice for the type of this name, or else for the type that saves most."""
    flags = run(folder, *MEMPROF, "flags", "--fields").stdout.decode()
    command = built(folder, program, "counting", flags), *program.arguments
    run(
        folder,
        *MEMPROF,
        "run",
        "-o",
        "heap.parquet",
        "--",
        "env",
        f"LD_PRELOAD={preload}",
        *command,
    )
    listing = run(folder, *MEMPROF, "fields", "heap.parquet", "--json", "--sort", "saving").stdout
    types = json.loads(listing)["types"]
    return next(each for each in types if name in (None, each["type"]))["advice"][0]


def follow(folder, program, advice):
    key = f"{advice['kind']} {advice['type']}"
    if advice["kind"] == "move":
        edits = program.edits[f"{key} {advice['fields'][0]}"]
    else:
        reorder(folder / program.headers[advice["type"]], advice["type"], advice["fields"])
        edits = program.edits.get(key, [])
    for file, old, new in edits:
        text = (folder / file).read_text()
        assert old in text, (file, old)
        (folder / file).write_text(text.replace(old, new))


def reorder(header, struct, order):
    """Permute the lines that declare a struct's members."""
    lines = header.read_text().splitlines(keepends=True)
    start = next(n for n, line in enumerate(lines) if re.search(rf"struct {struct}\s*\{{?$", line))
    places = [
        next(
            n
            for n in range(start, len(lines))
            if re.match(rf" +(?!return)\w[\w:<>*, ]*[ *]{name}( = \w+)?;", lines[n])
        )
        for name in order
    ]
    for place, line in zip(sorted(places), [lines[n] for n in places], strict=True):
        lines[place] = line
    header.write_text("".join(lines))


def peak_rss(folder, program, preload):
    """GNU time measures it, as a child of this process would inherit a large peak."""
    binary = built(folder, program, "plain")
    command = "/usr/bin/time", "-f", "%M", binary, *program.arguments
    # jemalloc purges free pages on a timer, which makes the peak depend on the machine's load.
    variables = {"LD_PRELOAD": preload, "MALLOC_CONF": "dirty_decay_ms:-1"}
    sizes = [int(run(folder, *command, **variables).stderr.split()[-1]) for _ in range(3)]
    return 1024 * statistics.median(sizes)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sources", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("programs", nargs="*", default=list(PROGRAMS))
    args = parser.parse_args()
    work = args.work.resolve()
    work.mkdir(exist_ok=True)
    write_inputs(work)
    print("| program | allocator | advice | peak RSS, MB | predicted, MB | saved, MB |")
    print("|---|---|---|--:|--:|--:|")
    for name in args.programs:
        program = PROGRAMS[name]
        sources, before = next(args.sources.glob(f"{program.package}-*/")), work / name
        if not before.exists():
            shutil.copytree(sources, before)
        advice, after = first_advice(before, program, ""), work / f"{name}-changed"
        if not (after / "passed").exists():
            shutil.copytree(sources, after, dirs_exist_ok=True)
            follow(after, program, advice)
            (after / "passed").write_bytes(run(after, "bash", "-c", program.test).stdout)
        for allocator, preload in PRELOADS.items():
            same = first_advice(before, program, preload, advice["type"]) if preload else advice
            assert same["fields"] == advice["fields"]
            old, new = (peak_rss(folder, program, preload) for folder in (before, after))
            figures = (f"{size / 1e6:.2f}" for size in (old, same["peak_saving"], old - new))
            change = f"{advice['kind']} `{advice['type']}`: {advice['size']} B"
            print("|", " | ".join((name, allocator, change, *figures)), "|", flush=True)


if __name__ == "__main__":
    main()
