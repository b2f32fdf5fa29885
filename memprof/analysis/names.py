"""Names that people can read, and which frames are the allocator or the standard library."""

import re
from functools import cache

from memprof.model.frames import Frame
from memprof.schemas.releases import RUNTIME_FILES
from memprof.symbols.demangle import demangle

_ALLOCATOR = re.compile(
    r"(__libc_|__)?(malloc|calloc|realloc|reallocarray|memalign|aligned_alloc|posix_memalign"
    r"|p?valloc|strn?dup)$|_Zn[wa][mj]|operator new|_+interceptor_|_ZN(9__memprof|11__sanitizer)"
    r"|__rust_(re)?alloc|__rdl_"
)
_STANDARD_SYMBOL = re.compile(r"_ZZ?(N[KVRO]*)?(S[tabsiod]|9__gnu_cxx|10__cxxabiv1)|__cxa_alloc")
_STANDARD_FILE = re.compile(r"(^|/)(include/([\w-]+/)?c\+\+|libstdc\+\+-v3|libcxx/src)/|^/rustc/")
_STANDARD_LIBRARY = re.compile(r"lib(stdc|c)\+\+(abi)?\.so")
_SYSTEM_LIBRARY = re.compile(r"(lib(c|m|dl|rt|pthread|resolv|gcc_s|unwind)\.so|ld-linux|ld-musl)")
_DECORATION = re.compile(
    r"^_+interceptor_(trampoline_)?|(\.(llvm|part|isra|constprop|lto_priv|__uniq|cold)(\.\d+)?)+$"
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
_LONGEST_ARGUMENTS = 24


def is_allocator(frame: Frame) -> bool:
    return bool(_ALLOCATOR.match(frame.function)) or frame.file.endswith(RUNTIME_FILES)


def is_standard(frame: Frame, module_name: str) -> bool:
    """Whether the frame belongs to the C++ (or Rust) standard library."""
    return bool(
        _STANDARD_SYMBOL.match(frame.function)
        or _STANDARD_FILE.search(frame.decl_file or frame.file)
        or _STANDARD_LIBRARY.match(module_name)
    )


def is_system_library(module_name: str) -> bool:
    return bool(_SYSTEM_LIBRARY.match(module_name) or _STANDARD_LIBRARY.match(module_name))


@cache
def readable(linkage_name: str) -> str:
    """Demangled, without the runtime's prefix or the suffixes that compilers give to clones."""
    return valid_text(demangle(_DECORATION.sub("", linkage_name) or linkage_name))


def valid_text(text: str) -> str:
    """Bytes that were no UTF-8 become escapes, which every output can hold."""
    return text if text.isascii() else text.encode("utf-8", "backslashreplace").decode()


def tails(name: str) -> list[str]:
    """A function's name without its return type, and then without one scope after another."""
    depth, starts = 0, []
    for token in _SCOPES.finditer(name):
        if token.group() in ("<", "("):
            depth += 1
        elif token.group() in (">", ")"):
            depth = max(depth - 1, 0)
        elif token.group() in ("::", " ") and not depth:
            starts.append(token.end())
    return [name[start:] for start in starts]


@cache
def shortened(name: str) -> str:
    """Long template arguments and parameter lists become `<...>` and `(...)`."""
    name = _STRING.sub("std::string", name).replace("[abi:cxx11]", "")
    parts: list[str] = []
    copied = depth = opened = 0
    for token in _BRACKETS.finditer(name):
        if token.group() in ("<", "("):
            opened = opened if depth else token.end()
            depth += 1
        elif token.group() in (">", ")") and depth:
            depth -= 1
            if not depth and token.start() - opened > _LONGEST_ARGUMENTS:
                parts += (name[copied:opened], "...")
                copied = token.start()
    return "".join([*parts, name[copied:]])
