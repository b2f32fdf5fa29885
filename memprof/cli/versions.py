"""Print which raw version each LLVM release writes, and which it reads."""

import argparse

from memprof.cli import options
from memprof.cli.session import write_json, write_text


def configure(parser: argparse.ArgumentParser) -> None:
    options.add_json(parser)
    options.add_output(parser)


def run(args: argparse.Namespace) -> int:
    from memprof.output.terminal.layout import TextColumn, render_table
    from memprof.schemas.releases import NEWEST_TESTED, RELEASES

    releases = RELEASES.values()
    if args.json:
        rows = [{"llvm": r.number, "writes": r.writes, "reads": r.reads} for r in releases]
        write_json({"releases": rows}, args.output)
        return 0
    columns = [
        TextColumn("LLVM", [str(release.number) for release in releases]),
        TextColumn("clang writes", [f"v{release.writes}" for release in releases], is_text=True),
        TextColumn(
            "llvm-profdata reads",
            [", ".join(f"v{version}" for version in release.reads) for release in releases],
            is_text=True,
        ),
        TextColumn(
            "",
            ["(only its clang is tested)" if r.number > NEWEST_TESTED else "" for r in releases],
            is_text=True,
        ),
    ]
    write_text(render_table(columns, options.style_of(args)), args.output)
    return 0
