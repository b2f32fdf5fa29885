"""How well the RSS is accounted for: python -m tests.benchmarks.resident"""

import argparse
import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from tests.benchmarks.measure import MEMPROF
from tests.support.toolchain import tool

JOBS = Path(__file__).with_name("resident_jobs")
PROGRAMS = ["python", "node", "cc1plus", "postgresql", "redis-jemalloc", "redis-glibc"]
MIB = 1 << 20


def postgresql(folder):
    """The server refuses to run as root."""
    programs = max(Path("/usr/lib/postgresql").glob("*/bin"))
    user = (
        []
        if os.geteuid()
        else ["setpriv", "--reuid=postgres", "--regid=postgres", "--clear-groups"]
    )
    (data := folder / "data").mkdir()
    if user:
        folder.chmod(0o755)
        shutil.chown(data, "postgres")
    subprocess.run(
        [*user, programs / "initdb", "-N", data], cwd=folder, check=True, capture_output=True
    )
    return [*user, "sh", shutil.copy(JOBS / "postgres.sh", folder), programs, data]


def command_of(program, folder):
    if program == "postgresql":
        return postgresql(folder)
    return {
        "python": ["/usr/bin/python3", JOBS / "records.py"],
        "node": ["node", JOBS / "records.js"],
        "cc1plus": ["g++", "-S", "-o", os.devnull, JOBS / "templates.cpp"],
        "redis-jemalloc": ["sh", JOBS / "redis.sh"],
        "redis-glibc": ["sh", JOBS / "redis.sh", "libc.so.6"],
    }[program]


def measure(program, folder):
    """Print the figures of the command's largest process, which is what `time` measures too."""
    command, out = command_of(program, folder), folder / "out.parquet"
    for before in ([tool("time"), "-f%M", "-o", "bare"], [*MEMPROF, "run", "-o", out, "--"]):
        subprocess.run([*before, *command], cwd=folder, check=True, capture_output=True)
    bare = int((folder / "bare").read_text()) * 1024
    process = json.loads(answer("rss", out))["processes"][0]
    total = json.loads(answer("top", out, "--process", process["name"]))["total"]
    rss, parts = process["rss"], process["parts"]
    # With several processes, the sites' sum may exceed this one's part.
    charged = min(total["mapped_size"], parts["mapped"]) + sum(
        parts[name] for name in ("heap", "pinned", "free")
    )
    anonymous = rss - parts["files"]
    largest = sorted(parts, key=parts.get, reverse=True)[:3]
    cells = [
        program,
        f"{bare / MIB:.1f}",
        f"{rss / MIB:.1f}",
        f"{rss / bare:.3f}",
        f"{parts['other'] / rss:.2%}",
        f"{charged / anonymous:.1%}",
        f"{process['nearness']:.1%}",
        ", ".join(f"{name} {parts[name] / rss:.0%}" for name in largest),
    ]
    print(f"| {' | '.join(cells)} |", flush=True)


def answer(*words):
    return subprocess.run([*MEMPROF, *words, "--json"], check=True, capture_output=True).stdout


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=PROGRAMS, default=PROGRAMS)
    parser.add_argument("--keep", type=Path, help="a directory for the snapshots")
    args = parser.parse_args()
    print("| program | bare MiB | `rss` MiB | ratio | `other` | charged | look | largest parts |")
    print("|---|--:|--:|--:|--:|--:|--:|---|")
    for program in args.only:
        with tempfile.TemporaryDirectory() as name:
            measure(program, Path(name))
            if args.keep:
                shutil.copy(Path(name, "out.parquet"), args.keep / f"{program}.parquet")


if __name__ == "__main__":
    main()
