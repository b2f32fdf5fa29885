"""llvm-profdata's own flags, for scripts that were written for it. Each works as it does there on
a heap profile, which for many is to change nothing, or is refused with its reason."""

import argparse
from typing import TYPE_CHECKING, Any

from memprof.cli.options import given, llvm_flag, not_negative

if TYPE_CHECKING:
    from memprof.analysis.tables.hotness import Thresholds

_SAMPLES = "sample profiles (AutoFDO) are not heap profiles, so use llvm-profdata for them"
_CORRELATION = (
    "it serves raw PGO counters, which llvm-profdata must index first; give a heap profile's "
    "binaries and debug files with --profiled-binary"
)
_RANDOM = "it is LLVM's aid for testing itself, and would put random figures in place of yours"
_OPTION_DUMP = "it lists the settings inside LLVM, and memprof has none of them"
_NO_JSON = "LLVM has no JSON for a heap profile; `memprof top --json` and `export` give data"

# A name that ends in = takes a value.
REFUSED_BY_MERGE = {
    "sample": _SAMPLES,
    "gcc": _SAMPLES,
    "supplement-instr-with-sample=": _SAMPLES,
    "text": "LLVM's text format has no place for a heap profile, so use --format yaml",
    "binary-file=": _CORRELATION,
    "debug-info=": _CORRELATION,
    "correlate=": _CORRELATION,
    "debug-file-directory=": _CORRELATION,
    "memprof-random-hotness": _RANDOM,
    "memprof-random-hotness-seed=": _RANDOM,
    "write-prev-version": "name the clang that is to read the index, with --llvm",
    "print-options": _OPTION_DUMP,
    "print-all-options": _OPTION_DUMP,
}
REFUSED_BY_SHOW = {
    "sample": _SAMPLES,
    "instr": "memprof shows heap profiles, so use llvm-profdata for PGO counters",
    "debug-info=": _CORRELATION,
    "json": _NO_JSON,
    "show-format=json": _NO_JSON,
    "print-options": _OPTION_DUMP,
    "print-all-options": _OPTION_DUMP,
}
# LLVM applies these to PGO counters alone.
FOR_COUNTERS = [
    "sparse",
    "function=",
    "no-function=",
    "remapping-file=",
    "temporal-profile-max-trace-length=",
    "temporal-profile-trace-reservoir-size=",
]
IGNORED_BY_MERGE = [
    "keep-vtable-symbols",
    "max-debug-info-correlation-warnings=",
    "compress-all-sections",
    "convert-sample-profile-layout=",
    "drop-profile-symbol-list",
    "gen-partial-profile",
    "instr-prof-cold-threshold=",
    "output-size-limit=",
    "prof-sym-list=",
    "sample-frame-depth-for-cold-context=",
    "sample-merge-cold-context",
    "sample-trim-cold-context",
    "split-layout",
    "suppl-min-size-threshold=",
    "use-md5",
    "zero-counter-threshold=",
]
IGNORED_BY_SHOW = [
    "all-functions",
    "binary-ids",
    "counts",
    "covered",
    "detailed-summary",
    "detailed-summary-cutoffs=",
    "function=",
    "hot-func-list",
    "ic-targets",
    "list-below-cutoff",
    "max-debug-info-correlation-warnings=",
    "memop-sizes",
    "profile-version",
    "show-prof-sym-list",
    "show-sec-info-only",
    "show-vtables",
    "showcs",
    "temporal-profile-traces",
    "text",
    "topn=",
    "value-cutoff=",
]
# The compiler's, which llvm-profdata accepts where it shares a library with clang.
_IGNORED_THRESHOLDS = [
    "memprof-callsite-cold-threshold=",
    "memprof-cloning-cold-threshold=",
    "memprof-matching-cold-threshold=",
    "memprof-icp-noinline-threshold=",
]
_THRESHOLDS = {
    "memprof-ave-lifetime-cold-threshold": "cold_lifetime",
    "memprof-lifetime-access-density-cold-threshold": "cold_density",
    "memprof-min-ave-lifetime-access-density-hot-threshold": "hot_density",
}
_ASKING_FOR_AN_INDEX = ("instr", "binary", "extbinary")
_TRUE, _FALSE = ("true", "True", "TRUE", "1"), ("false", "False", "FALSE", "0")


class _Refusal(argparse.Action):
    def __call__(
        self, parser: argparse.ArgumentParser, _: Any, __: Any, option_string: str | None = None
    ) -> None:
        parser.error(f"{option_string} is not supported: {self.const}")


def add_to_merge(parser: argparse.ArgumentParser) -> None:
    """Add the flags of `llvm-profdata merge` to a parser."""
    group = parser.add_argument_group(
        "llvm-profdata's flags", "Its other flags are accepted too, or refused with a reason."
    )
    group.add_argument(
        *llvm_flag("memprof-version"),
        type=int,
        choices=range(5),
        help="the version of an index's heap profile (default: 3; 0 for --llvm 17 and 18)",
    )
    _add_switch(group, "memprof-full-schema", "store every field in an index, not only four")
    _add_switch(group, "debuginfod", "fetch missing binaries from the servers in DEBUGINFOD_URLS")
    _add_switch(group, "dump-input-file-list", "print each input with its weight, and stop")
    group.add_argument(
        "-j",
        *llvm_flag("num-threads"),
        type=not_negative(int),
        metavar="N",
        help="accepted for compatibility; has no effect",
    )
    group.add_argument("-r", dest="remapping_file", help=argparse.SUPPRESS)
    _add_unlisted(group, [*FOR_COUNTERS, *_ASKING_FOR_AN_INDEX, *IGNORED_BY_MERGE])
    _add_shared(group, REFUSED_BY_MERGE)


def add_to_show(parser: argparse.ArgumentParser) -> None:
    """Add the flags of `llvm-profdata show` to a parser."""
    group = parser.add_argument_group(
        "llvm-profdata's flags", "Its other flags are accepted too, or refused with a reason."
    )
    _add_switch(group, "memory", "accepted for compatibility; has no effect")
    group.add_argument(*llvm_flag("show-format"), choices=("text", "yaml"), help=argparse.SUPPRESS)
    _add_unlisted(group, IGNORED_BY_SHOW)
    _add_shared(group, REFUSED_BY_SHOW)


def asks_for_an_index(args: argparse.Namespace) -> bool:
    """Whether a flag shows that the command line was written for llvm-profdata's output."""
    return any(getattr(args, name) for name in (*_ASKING_FOR_AN_INDEX, "sparse"))


def counter_flags(args: argparse.Namespace) -> list[str]:
    """Return the given flags that LLVM applies only to PGO counters."""
    names = (name.removesuffix("=") for name in FOR_COUNTERS)
    return [f"--{name}" for name in names if getattr(args, name.replace("-", "_"))]


def llvm_thresholds(args: argparse.Namespace) -> "Thresholds":
    """Return the hotness thresholds that LLVM's flags and ours set."""
    from memprof.analysis.tables.hotness import CLANG_THRESHOLDS
    from memprof.llvm.summary import NEVER_HOT

    thresholds = CLANG_THRESHOLDS._replace(**given(args, *_THRESHOLDS.values()))
    if args.memprof_use_hot_hints:
        return thresholds
    return thresholds._replace(hot_density=NEVER_HOT.hot_density)


def _add_shared(group: argparse._ArgumentGroup, refused: dict[str, str]) -> None:
    hidden = argparse.SUPPRESS
    for name, dest in _THRESHOLDS.items():
        group.add_argument(*llvm_flag(name), dest=dest, type=not_negative(float), help=hidden)
    _add_unlisted(group, ["memprof-use-hot-hints", *_IGNORED_THRESHOLDS])
    for name, reason in refused.items():
        flags, count = llvm_flag(name.removesuffix("=")), None if name.endswith("=") else 0
        group.add_argument(
            *flags, action=_Refusal, nargs=count, const=reason, dest=hidden, help=hidden
        )
    helps = [
        flag for name in ("hidden", "list", "list-hidden") for flag in llvm_flag(f"help-{name}")
    ]
    group.add_argument("-help", *helps, action="help", help=hidden)


def _add_unlisted(group: argparse._ArgumentGroup, names: list[str]) -> None:
    for name in names:
        if name.endswith("="):
            group.add_argument(*llvm_flag(name.removesuffix("=")), help=argparse.SUPPRESS)
        else:
            _add_switch(group, name, argparse.SUPPRESS)


def _add_switch(group: argparse._ArgumentGroup, name: str, meaning: str) -> None:
    """LLVM also takes a switch as `-name=true` or `-name=false`."""
    dest = group.add_argument(*llvm_flag(name), action="store_true", help=meaning).dest
    for action, words in (("store_true", _TRUE), ("store_false", _FALSE)):
        flags = [f"{flag}={word}" for flag in llvm_flag(name) for word in words]
        group.add_argument(*flags, action=action, dest=dest, default=False, help=argparse.SUPPRESS)
