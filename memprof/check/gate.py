"""All the checks that were asked for, in one pass over the profiles."""

from collections.abc import Sequence
from typing import NamedTuple

from memprof.analysis.sites.attribution import attribute
from memprof.analysis.sites.options import SiteOptions
from memprof.analysis.sites.processes import chosen_processes
from memprof.analysis.tables.hotness import CLANG_THRESHOLDS, Thresholds
from memprof.base.notices import announce
from memprof.check.budget_file import read_budgets
from memprof.check.budgets import check_budgets
from memprof.check.endings import check_endings
from memprof.check.growth import Allowance, check_growth
from memprof.check.headers import check_headers
from memprof.check.leaks import check_no_leaks, check_scans, read_suppressions, without_suppressed
from memprof.check.profiles import Inspection
from memprof.check.verdict import Verdict
from memprof.formats.releases import release_named
from memprof.loading.inputs import Input, expand_folders
from memprof.loading.loader import attach_binaries, merge_inputs
from memprof.loading.reading import DoubleCountingRule, Reading
from memprof.loading.reading_log import PROBE
from memprof.model.heap import Heap
from memprof.symbols.binaries import Binaries


class Gate(NamedTuple):
    """What `memprof check` was asked to check."""

    profiles: Sequence[str]
    releases: Sequence[str] = ()  # numbers, or tools to ask
    headers: str | None = None
    baseline: str | None = None
    allowance: Allowance = Allowance()
    budget_file: str | None = None
    thresholds: Thresholds = CLANG_THRESHOLDS
    sites: SiteOptions = SiteOptions()
    keep_going: bool = False
    double_counting: DoubleCountingRule = "refuse"
    allowed_endings: Sequence[str] = ()  # as `parse_ending` spells them
    processes: Sequence[str] = ()  # patterns of the names whose figures count; by default all
    suppression_files: Sequence[str] = ()
    forbids_leaks: bool = False


def run_checks(gate: Gate, binaries: Binaries) -> list[Verdict]:
    """The verdict of every check, in the order in which they are printed."""
    verdicts = list(check_headers(gate.headers)) if gate.headers else []
    return verdicts + _check_profiles(gate, binaries) if gate.profiles else verdicts


def _check_profiles(gate: Gate, binaries: Binaries) -> list[Verdict]:
    releases = list(dict.fromkeys(map(release_named, gate.releases)))
    budgets = read_budgets(gate.budget_file) if gate.budget_file else []
    patterns = [pattern for path in gate.suppression_files for pattern in read_suppressions(path)]
    inputs = expand_folders(map(Input, gate.profiles))
    inspection = Inspection(
        inputs, binaries, releases, gate.thresholds, gate.keep_going, gate.double_counting
    )
    profile = inspection.read()
    if profile is None:
        return inspection.verdicts

    baseline = _read_baseline(gate.baseline, gate, binaries) if gate.baseline else None
    inspection.check_binaries()
    verdicts = [*inspection.verdicts, *check_endings(profile.heap, baseline, gate.allowed_endings)]
    profile = without_suppressed(profile, patterns)
    if gate.forbids_leaks:
        verdicts += check_no_leaks(gate.sites.apply(profile))
    if gate.processes:  # they must be in the new profile, or the gate could never fail
        profile = attribute(*chosen_processes([profile.heap], gate.processes))
        baseline = baseline and chosen_processes([baseline, profile.heap], gate.processes)[0]
    if budgets:
        verdicts += check_budgets(profile, budgets, gate.sites)
    if baseline is not None:
        base = without_suppressed(attribute(baseline), patterns)
        verdicts += check_scans(base, profile)
        verdicts += check_growth(base, profile, gate.allowance, gate.sites)
    return verdicts


def _read_baseline(path: str, gate: Gate, binaries: Binaries) -> Heap:
    reading = Reading.of([path], gate.keep_going, double_counting=gate.double_counting)
    baseline = attach_binaries(merge_inputs(reading), binaries)
    # The comparison has its own verdict for a baseline that lacks the recorder's figures.
    announce(notice for notice in reading.notices(baseline) if notice.kind != PROBE)
    return baseline
