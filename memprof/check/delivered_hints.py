"""The verdicts on a binary that was built with hints."""

from collections.abc import Iterator

from memprof.base.units import human_bytes, percent, some_of
from memprof.check.verdict import Verdict
from memprof.llvm.hints.delivery import AMBIGUOUS_HINT, NOT_COLD_HINT, NOT_FOUND, Delivery
from memprof.symbols.guid.linked_calls import NOT_NEW, PLAIN_NEW, UNREADABLE

_REASONS = {
    AMBIGUOUS_HINT: "the call also serves busy callers, and ThinLTO did not clone it for the cold "
    "ones (hint 222)",
    NOT_COLD_HINT: "the call also serves busy callers, or the build had other thresholds "
    "(hint 128)",
    PLAIN_NEW: "the call has no hint: clang did not match it, its file was compiled without the "
    "index, or it also serves busy callers",
    NOT_NEW: "the call goes to malloc or to a library, and clang hints only operator new",
    NOT_FOUND: "the call is in a library that was not given, or its line has moved",
    UNREADABLE: "the hint cannot be read from the machine code",
}


def check_delivery(name: str, delivery: Delivery) -> Iterator[Verdict]:
    """Yield the share of the cold bytes that get a cold hint, and a warning for each other kind."""
    hinted, total = delivery.hinted_size, delivery.sizes.total()
    if not total:
        message = f"{name}: no context is cold; give the build's --cold-lifetime and --cold-density"
        yield Verdict("hints", f"{name}: cold hints", "warn", message)
        return
    message = (
        f"{name}: {percent(hinted, total)} of the cold bytes get a cold hint in the binary "
        f"({human_bytes(hinted)} of {human_bytes(total)})"
    )
    yield Verdict("hints", f"{name}: cold hints", "pass" if hinted else "fail", message)
    for hint, size in delivery.sizes.most_common():
        if hint == 0:
            continue
        functions = delivery.functions[hint]
        amount = human_bytes(size) + (f" in {some_of(functions)}" if functions else "")
        if 0 < hint < NOT_COLD_HINT:
            problem = (
                f"get hint {hint}, but Google's TCMalloc takes only 0 as cold; link with "
                "`memprof flags --use`"
            )
        else:
            problem = "get no cold hint: " + _REASONS.get(hint, f"the call passes hint {hint}")
        yield Verdict("hints", f"{name}: hint {hint}", "warn", f"{name}: {amount} {problem}")
