"""A script that demangles one name on each line, and exits if a name takes too long.

Its arguments are the directories to import from. An empty answer means "leave the name as it is".
"""

import faulthandler
import re
import signal
import sys
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

MAX_CHARACTERS = 1 << 20
CPU_SECONDS_PER_NAME = 0.25
SECONDS_PER_NAME = 2  # where there is no timer of CPU time
MEMORY_BYTES = 512 << 20
MAX_RESPELLINGS = 500

# What follows the function that holds it, in the name of a generic lambda of clang's.
_GENERIC_LAMBDA = re.compile(r"E(N[rVKROH]*)[0-9]+(\$_[0-9]+)(?=clI|8__invokeI)")
_RESPELLED_END = re.compile(r", #(\$_[0-9]+)\)\)")
# LLVM cannot read how GCC writes `std::is_array<T>::value`. It can read a cast of `value` to that
# type, which keeps the numbers of the back-references.
_GCC_TRAIT = re.compile(r"sr(?=St[0-9])")
_RESPELLED_TRAIT = re.compile(r"reinterpret_cast<(std::.*?)>\((_*value)\)")


def demangled(name: str) -> str:
    if text := _by_llvm(name):
        return text
    if "cv" in name:  # it fails on `operator std::string()`, unless the allocator is a nested name
        name = re.sub(r"SaI[cw]E", r"N\g<0>E", name)
    name = _GCC_TRAIT.sub("rc", name)
    for spelling in islice(_respellings(name), MAX_RESPELLINGS):
        if text := _by_llvm(spelling):
            text = _RESPELLED_TRAIT.sub(r"\1::\2", text)
            return _RESPELLED_END.sub(r"::\1", text.replace("decltype(#(", ""))
    return ""


def _by_llvm(name: str) -> str:
    import pycxxfilt

    with suppress(ValueError):
        return pycxxfilt.demangle(name) or ""
    return ""


def _respellings(name: str) -> Iterator[str]:
    """LLVM's demangler forgets the template arguments of a local name, so it cannot read the
    parameters of `main::$_0::operator()<int>`. It can if the scope is spelled
    `decltype(#(main, #$_0))`, which keeps the numbers of the back-references.

    Only a parser knows which Z opens the local name, so each is proposed.
    """
    if not (found := _GENERIC_LAMBDA.search(name)):
        yield name
        return
    nested, closure = found.groups()
    for start in reversed(range(len("_Z"), found.start())):
        if name[start] == "Z":
            function = name[start + 1 : found.start()]
            scope = f"{nested}DTcl1#L_Z{function}E{len(closure) + 1}#{closure}EE"
            yield from _respellings(name[:start] + scope + name[found.end() :])


def limit_memory() -> None:
    with suppress(ImportError):  # Windows
        import resource

        for limit, value in ((resource.RLIMIT_CORE, 0), (resource.RLIMIT_AS, MEMORY_BYTES)):
            with suppress(ValueError, OSError):  # already lower, or not supported
                resource.setrlimit(limit, (value, value))


def start_timer() -> None:
    """Starts a timer that ends the process, even while it is inside the demangler."""
    if hasattr(signal, "SIGPROF") and hasattr(signal, "setitimer"):
        signal.signal(signal.SIGPROF, signal.SIG_DFL)
        signal.setitimer(signal.ITIMER_PROF, CPU_SECONDS_PER_NAME)
    else:
        faulthandler.dump_traceback_later(SECONDS_PER_NAME, exit=True)


def main() -> None:
    sys.path += sys.argv[1:]
    limit_memory()
    _by_llvm("_Z")  # loads the demangler before any timer runs
    for line in sys.stdin.buffer:
        start_timer()
        text = demangled(line[:-1].decode())
        faulthandler.cancel_dump_traceback_later()
        if len(text) > MAX_CHARACTERS or "\n" in text:
            text = ""
        sys.stdout.buffer.write(text.encode() + b"\n")
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    main()
