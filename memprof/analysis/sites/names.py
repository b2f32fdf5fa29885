"""Names that people can read."""

import re
from collections.abc import Iterable, Iterator
from functools import cache

from memprof.symbols.demangle import demangle, demangle_all

_CLONES = (
    "llvm|part|isra|constprop|lto_priv|__uniq|__part|cold|localalias|specialized|memprof|argprom"
)
_COROUTINE_PARTS = "resume|destroy|cleanup|noalloc|actor"
_DECORATION = re.compile(
    rf"^__GI_|^_+interceptor_(trampoline_)?|(\.({_CLONES}|{_COROUTINE_PARTS})(\.\d+)*)+$"
)
_GCC_COROUTINE = re.compile(r"_Z\w+E\d+(_Z\w+)\.[Ff]rame")  # its parts take the frame, so named
# What a compiler numbers in the order of the source: lambdas, unnamed types, outlined code.
_NUMBERED = re.compile(
    r"\$_\d+|'(lambda|unnamed)\d*'|(?<=\{lambda)(\([^#]*\))?#\d+|(?<=[a-z])#\d+(?=\})"
    r"|(?<=_block_invoke)(_\d+)?|((?<=_init)|(?<=outlined))(\.\d+)?$| \((\.\d+)+\)$|(\.\d+)+$"
)
_STRING = re.compile(
    r"std::(__cxx11::|__1::)?basic_string<char, std::(__1::)?char_traits<char>, "
    r"std::(__1::)?allocator<char> ?>"
)
# An operator's brackets open nothing, and nor does the name of an anonymous namespace.
_BRACKETS = re.compile(
    r"operator ?(\(\)|<=>|<<=?|>>=?|->\*?|[<>]=?)|\(anonymous namespace\)|->|[<>()]"
)
_SCOPES = re.compile(rf"{_BRACKETS.pattern}|operator [^(]*| (const|volatile|&|\(x\d+\))|::| ")
# The call of a lambda has no name but that of the function around it.
_NAMELESS = re.compile(r"\$_\d|'lambda|\{+(lambda|closure)")
_LONGEST_ARGUMENTS = 24


@cache
def readable(linkage_name: str) -> str:
    """Return the demangled name, without the prefix of an interceptor or of glibc's internal
    alias, and without the suffix of a clone or a coroutine's part."""
    return valid_text(demangle(_undecorated(linkage_name)))


def prepare_readable(linkage_names: Iterable[str]) -> None:
    """Demangle many names at once, which is quicker than one by one."""
    demangle_all(map(_undecorated, linkage_names))


def _undecorated(name: str) -> str:
    if ".Frame" in name and (coroutine := _GCC_COROUTINE.match(name)):
        return coroutine[1]
    may_have_one = "." in name or "interceptor" in name or name.startswith("__GI_")
    return (_DECORATION.sub("", name) or name) if may_have_one else name


def without_numbers(name: str) -> str | None:
    """The name without the numbers that a compiler made up for it; None if it can have none."""
    if not any(mark in name for mark in ("$", "'", "#", ".", "_invoke", "_init", "outlined")):
        return None  # much quicker than the pattern, on the many long names of templates
    stem, count = _NUMBERED.subn("#", name)
    return stem if count else None


def valid_text(text: str) -> str:
    """Return the text with escapes for bytes that are not UTF-8, so that any output can hold it."""
    return text if text.isascii() else text.encode("utf-8", "backslashreplace").decode()


def tails(name: str) -> list[str]:
    """Return ever shorter forms of a name: without its return type, then without each scope."""
    found = []
    for separator in _separators(name):
        if _NAMELESS.match(name, separator.end()):
            break
        found.append(name[separator.end() :])
    return found


def own_name(name: str) -> str:
    """Return the bare name: `grow` for `void ns::List<int>::grow<char>(int) const`."""
    name = _without_return_type(name)
    tail = [name, *tails(name)][-1]
    return re.split(r"[(<\[]", tail)[0]


@cache
def shortened(name: str) -> str:
    """Return the name without its return type, and with `...` for long argument lists."""
    name = _STRING.sub("std::string", _without_return_type(name)).replace("[abi:cxx11]", "")
    parts: list[str] = []
    copied = depth = opened = 0
    for token in _BRACKETS.finditer(name):
        if token.group() in ("<", "("):
            opened = opened if depth else token.end()
            depth += 1
        elif token.group() in (">", ")") and depth:
            depth -= 1
            if not depth and token.start() - opened > _LONGEST_ARGUMENTS:
                parts += (name[copied:opened], _abridged(name[opened : token.start()], opened))
                copied = token.start()
    return "".join([*parts, name[copied:]])


def _abridged(arguments: str, position: int) -> str:
    """Return what replaces long arguments. In Rust's `<Type as Trait>::method`, the type stays."""
    return shortened(arguments.partition(" as ")[0]) if position == 1 else "..."


def _without_return_type(name: str) -> str:
    """Strip the return type, which only a template's name has: up to the last space before the
    parameters."""
    if ">(" not in name and ">[abi:" not in name:
        return name
    spaces = [each.end() for each in _separators(name) if each.group() == " "]
    starts = [at for at in spaces if "(" in name[at + 1 :] and not name.startswith(("<", "("), at)]
    anonymous = [at for at in spaces if name.startswith("(anonymous", at)]
    return name[max([0, *starts, *anonymous]) :]


def _separators(name: str) -> Iterator[re.Match[str]]:
    """Each `::` and each space that is in no brackets."""
    depth = 0
    for token in _SCOPES.finditer(name):
        if token.group() in ("<", "("):
            depth += 1
        elif token.group() in (">", ")"):
            depth = max(depth - 1, 0)
        elif token.group() in ("::", " ") and not depth:
            yield token
