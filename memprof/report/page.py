"""The HTML report: one file that holds its data, its scripts and its styles."""

from collections.abc import Sequence
from importlib.resources import files
from typing import Any, BinaryIO, NamedTuple

import jinja2

from memprof.analysis.health import BlindSpot
from memprof.base import units
from memprof.base.notices import warn
from memprof.base.version import VERSION
from memprof.report.content import Report
from memprof.report.packing import PackedFlame, pack, pack_flame
from memprof.report.sources import excerpts

PAGE_SIZE = 4_900_000
_ASSETS_SIZE = 400_000  # the template, scripts and styles, with room to spare
_DIFF_SHARE = 0.4  # of the room for stacks


class Provenance(NamedTuple):
    profiles: Sequence[str]
    baseline: str | None
    hide: str | None
    warnings: Sequence[str]  # what reading the profiles said on stderr
    blind_spots: Sequence[BlindSpot]


def write_report(
    report: Report, provenance: Provenance, source_folders: Sequence[str] | None, out: BinaryIO
) -> None:
    """With `source_folders` None, the page quotes no source."""
    data = pack(_document(report, source_folders))
    room = PAGE_SIZE - _ASSETS_SIZE - len(data)
    flames: dict[str, PackedFlame] = {}
    if report.changes:
        flames["diff"] = pack_flame(report.changes.flame, int(room * _DIFF_SHARE))
        room -= len(flames["diff"].text)
    flames["profile"] = pack_flame(report.flame, room)
    pruning = {name: _pruning(flame) for name, flame in flames.items() if flame.pruned}
    for name, message in pruning.items():
        warn(f"in the {'differential ' * (name == 'diff')}flame graph, {message}")

    template = _environment().get_template("report.html")
    page = template.render(
        report=report,
        provenance=provenance,
        data=data,
        flames=flames,
        pruning=pruning,
        version=VERSION,
    )
    out.write(page.encode("utf-8", "backslashreplace"))


def _document(report: Report, source_folders: Sequence[str] | None) -> dict[str, Any]:
    changes = report.changes
    return {
        "total": report.total,
        "thresholds": report.criteria.thresholds._asdict(),
        "sites": report.sites,
        "histograms": report.histograms,
        "sources": None
        if source_folders is None
        else excerpts(report.sites["line"], source_folders),
        "changes": changes and {"runs": changes.runs, "rows": changes.rows},
    }


def _pruning(flame: PackedFlame) -> str:
    return (
        f"the smallest {units.plural(flame.pruned, 'stack')} "
        f"({units.percent(flame.pruned_share, 1)} of the bytes) keep their site, but their callers "
        "are summed into [other] to keep the page small; `memprof export` prunes nothing"
    )


def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FunctionLoader(_asset),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals["asset"] = _asset
    for name in ("human_bytes", "human_count", "percent", "plural", "signed_percent", "some_of"):
        environment.filters[name] = getattr(units, name)
    return environment


def _asset(name: str) -> str:
    return files("memprof.report").joinpath(f"assets/{name}").read_text("utf-8")
