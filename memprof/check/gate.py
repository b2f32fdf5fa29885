"""All the checks that were asked for, in one pass over the profiles."""

from collections.abc import Sequence
from typing import NamedTuple

from memprof.analysis.sites.attribution import attribute
from memprof.analysis.sites.options import SiteOptions
from memprof.analysis.tables.hotness import CLANG_THRESHOLDS, Thresholds
from memprof.base.notices import announce
from memprof.check.budget_file import read_budgets
from memprof.check.budgets import check_budgets
from memprof.check.growth import Allowance, check_growth
from memprof.check.headers import check_headers
from memprof.check.profiles import Inspection
from memprof.check.verdict import Verdict
from memprof.formats.releases import release_named
from memprof.loading.inputs import Input, expand_folders
from memprof.loading.loader import attach_binaries, merge_inputs
from memprof.loading.reading import Reading
from memprof.loading.reading_log import PROBE
from memprof.symbols.binaries import Binaries


class Gate(NamedTuple):
    profiles: Sequence[str]
    releases: Sequence[str] = ()  # numbers, or tools to ask
    headers: str | None = None
    baseline: str | None = None
    allowance: Allowance = Allowance()
    budget_file: str | None = None
    thresholds: Thresholds = CLANG_THRESHOLDS
    sites: SiteOptions = SiteOptions()
    keep_going: bool = False


def run_checks(gate: Gate, binaries: Binaries) -> list[Verdict]:
    verdicts = list(check_headers(gate.headers)) if gate.headers else []
    return verdicts + _check_profiles(gate, binaries) if gate.profiles else verdicts


def _check_profiles(gate: Gate, binaries: Binaries) -> list[Verdict]:
    releases = list(dict.fromkeys(map(release_named, gate.releases)))
    budgets = read_budgets(gate.budget_file) if gate.budget_file else []
    inputs = expand_folders(map(Input, gate.profiles))
    inspection = Inspection(inputs, binaries, releases, gate.thresholds, gate.keep_going)
    profile = inspection.read()
    if profile is None:
        return inspection.verdicts

    verdicts = list(check_budgets(gate.sites.apply(profile), budgets)) if budgets else []
    if gate.baseline:
        reading = Reading.of([gate.baseline], gate.keep_going)
        baseline = attach_binaries(merge_inputs(reading), binaries)
        # A baseline without the probe has its verdict from the comparison.
        announce(notice for notice in reading.notices(baseline) if notice.kind != PROBE)
        verdicts += check_growth(attribute(baseline), profile, gate.allowance, gate.sites)
    inspection.check_binaries()
    return inspection.verdicts + verdicts
