"""List where the memory goes. An allocation is charged to its site: the first frame that is not
the allocator, a wrapper such as xmalloc, or the C++ standard library."""

import argparse

from memprof.cli import options
from memprof.cli.session import write_json, write_text


def configure(parser: argparse.ArgumentParser) -> None:
    options.add_profiles(parser)
    options.add_reading(parser)
    options.add_processes(parser)
    options.add_listing(parser)
    parser.add_argument(
        "--sort",
        metavar="COLUMN",
        help="a heading of the table, or a key of --json (default: bytes)",
    )
    options.add_sites(parser)
    findings = parser.add_argument_group("findings").add_mutually_exclusive_group()
    for name, meaning in (
        ("peak", "what was live when the heap was largest"),
        ("live", "what was live at exit"),
        ("leaked", "what was live at exit, with nothing pointing to it"),
        ("mapped", "the resident memory that the program mapped itself, at the peak RSS"),
        ("pinned", "the sites whose few surviving blocks keep pages resident (fragmentation)"),
        ("growing", "the sites whose live bytes keep rising"),
        ("cold", "only what clang will call cold"),
        ("untouched", "only memory that was allocated and never accessed"),
        ("churn", "only lines that make many short-lived blocks"),
        ("offsets", "the hot and the untouched offsets of objects, from histograms"),
    ):
        findings.add_argument(
            f"--{name}", dest="only", action="store_const", const=name, help=meaning
        )
    options.add_criteria(parser)
    options.add_output(parser)


def run(args: argparse.Namespace) -> int:
    from memprof.analysis.overview import overview
    from memprof.analysis.sites.wrappers import wrapper_names
    from memprof.analysis.top import Query, top, top_offsets
    from memprof.output.terminal.summary import summary
    from memprof.output.terminal.tables import offsets_text

    wants_offsets = args.only == "offsets"
    only = None if wants_offsets else args.only
    query = Query(
        args.by, args.sort, args.n, only, options.criteria_of(args), options.sites_of(args)
    )
    with_types = wants_offsets or args.by == "type"
    (attribution,) = options.open_sides(args, args.profiles, with_types=with_types).profiles
    heap, style = attribution.heap, options.style_of(args)
    if args.json:
        result = (top_offsets if wants_offsets else top)(attribution, query)
        document = {"total": result.total, "runs": heap.runs, "rows": result.rows.records()}
        document |= {"wrappers": wrapper_names(attribution), "sampled": heap.origin.sampled}
        write_json(document, args.output)
    elif wants_offsets:
        write_text(offsets_text(heap, top_offsets(attribution, query), style), args.output)
    else:
        write_text(summary(overview(attribution, query), style), args.output)
    return 0
