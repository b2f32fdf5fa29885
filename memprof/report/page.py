"""The HTML report: one file that holds its data, its scripts and its styles."""

from collections.abc import Sequence
from importlib.resources import files
from typing import Any, BinaryIO, NamedTuple

import jinja2

from memprof.analysis.findings.health import BlindSpot
from memprof.base import units
from memprof.base.notices import Notice, warn
from memprof.base.version import VERSION
from memprof.output.terminal.resident import PART_CONTENTS, PART_MEANINGS, TO_SPLIT
from memprof.report.content import Report
from memprof.report.packing import PackedStacks, pack, pack_largest
from memprof.report.quoting import quoted_sources
from memprof.report.timeline import LISTED_SITES, MOST_TIMELINES, page_timeline

PAGE_SIZE = 4_900_000
_ASSETS_SIZE = 500_000  # the template, scripts and styles, with room to spare
_DIFF_SHARE = 0.4  # of the room for stacks
_TIMELINES_SIZE = 1_000_000  # once they take this much, no further process gets one
_UNITS = (
    "human_bytes",
    "human_count",
    "human_time",
    "percent",
    "plural",
    "signed_percent",
    "some_of",
)


class Provenance(NamedTuple):
    """The inputs of a report, and the warnings that they gave."""

    profiles: Sequence[str]
    baseline: str | None
    notices: Sequence[Notice]  # from reading the profiles
    caveats: Sequence[Notice]  # from the analyses
    blind_spots: Sequence[BlindSpot]
    total_size: int  # of the whole profile, before --focus


def write_report(
    report: Report, provenance: Provenance, source_folders: Sequence[str] | None, out: BinaryIO
) -> None:
    """Write the page to `out`. If `source_folders` is None, it quotes no source."""
    timelines = _timelines(report)
    parts = {"data": pack(_document(report, source_folders))}
    parts |= {f"timeline-{number}": text for number, text in enumerate(timelines)}
    if report.histograms:
        parts["histograms"] = pack({}, report.histograms.columns)
    if report.holders:
        parts["holders"] = pack(report.holders._asdict())

    room = PAGE_SIZE - _ASSETS_SIZE - sum(map(len, parts.values()))
    stacks: dict[str, PackedStacks] = {}
    if report.changes:
        stacks["diff"] = pack_largest(report.changes.stacks, int(room * _DIFF_SHARE))
        room -= len(stacks["diff"].text)
    stacks["profile"] = pack_largest(report.stacks_by_process, room)
    parts |= {f"{name}-stacks": packed.text for name, packed in stacks.items()}
    pruning = {name: _pruning(packed) for name, packed in stacks.items() if packed.pruned}
    for name, message in pruning.items():
        warn(f"in the {'differential ' if name == 'diff' else ''}flame graph, {message}")

    page = _environment().get_template("report.html")
    text = page.render(
        report=report,
        provenance=provenance,
        parts=parts,
        timelines=report.heap.processes[: len(timelines)],
        pruning=pruning,
        version=VERSION,
        part_contents=PART_CONTENTS,
        part_meanings=PART_MEANINGS,
        to_split=TO_SPLIT,
    )
    out.write(text.encode("utf-8", "backslashreplace"))


def _document(report: Report, source_folders: Sequence[str] | None) -> dict[str, Any]:
    changes = report.changes
    return {
        "thresholds": report.criteria.thresholds._asdict(),
        "types": report.types.rows,
        "is_index": not report.heap.origin.has_addresses,
        "is_sampled": bool(report.heap.origin.sampled),
        "modules_without_binary": report.modules_without_binary,
        "process_names": report.process_names,
        "own_histories": report.own_histories,
        "part_contents": PART_CONTENTS,
        "count_doubts": list(map(_sentence, report.types.doubts)),
        "listed_sites": LISTED_SITES,
        "processes": len(report.heap.processes),
        "sources": None if source_folders is None else quoted_sources(report, source_folders),
        "changes": changes
        and {"runs": changes.runs, "lines": changes.lines, "is_sampled": changes.is_sampled},
    }


def _timelines(report: Report) -> list[str]:
    packed: list[str] = []
    processes = report.heap.processes[:MOST_TIMELINES]
    for process in processes:
        if sum(map(len, packed)) < _TIMELINES_SIZE:
            packed.append(
                pack(*page_timeline(process, report.modes, report.stacks, len(processes)))
            )
    return packed


def _pruning(stacks: PackedStacks) -> str:
    return (
        f"the smallest {units.plural(stacks.pruned, 'stack')} "
        f"({units.percent(stacks.pruned_share, 1)} of the bytes) keep their site, but their "
        "callers are summed into [other] to keep the page small; `memprof export` prunes nothing"
    )


def _sentence(message: str) -> str:
    return f"{message[:1].upper()}{message[1:]}."


def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FunctionLoader(_asset),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals["asset"] = _asset
    for name in _UNITS:
        environment.filters[name] = getattr(units, name)
    environment.filters["sentence"] = _sentence
    return environment


def _asset(name: str) -> str:
    return files("memprof.report").joinpath(f"assets/{name}").read_text("utf-8")
