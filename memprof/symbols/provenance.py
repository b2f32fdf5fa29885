"""Tell whether a frame belongs to the allocator, a standard library or the system."""

import re
from functools import cache

from memprof.model.frames import Frame
from memprof.schemas.releases import RUNTIME_FILES
from memprof.symbols.demangle import demangle

# What a program may replace. Whatever its own version calls is part of the allocator.
_REPLACEABLE = re.compile(
    r"(_Zn[wa][mj](St11align_val_t)?(RKSt9nothrow_t)?|operator new(\[\])?"
    r"|(_R\w+7___rustc\d+_)?__(rust|rg)_(alloc|alloc_zeroed|realloc))($|\.)"
)
_ALLOCATOR = re.compile(
    r"(__GI_)?(__libc_|__)?(malloc|calloc|realloc|reallocarray|memalign|aligned_alloc"
    r"|posix_memalign|p?valloc|strn?dup|mmap|heaptrack_malloc)$"
    r"|_Zn[wa][mj]|operator new|_+interceptor_|_ZN(9__memprof|11__sanitizer)"
    r"|(_R\w+7___rustc\d+_)?(__(rust|rg)_(re)?alloc|__rdl_)"
)

_CXX_LIBRARY = re.compile(r"lib(stdc|c)\+\+(abi)?\.so")
_C_LIBRARY = re.compile(r"lib(c|m|dl|rt|pthread|resolv|gcc_s|unwind|nss_\w+)\.so")
_C_HEADER = re.compile(r"/usr/include/([\w.-]+/)?bits/[^/]+$")  # has inline functions of glibc
_LOADER = re.compile("ld-linux|ld-musl")

_STANDARD_NAMESPACE = re.compile(
    r"_Z(Thn\d+_)?Z*(N[KVRO]*)?(S[tabsiod]|9__gnu_cxx|11__gnu_debug|10__cxxabiv1|6__pstl)"
    r"|__cxa_alloc"
)
_UNRESERVED_SYMBOL = re.compile(r"_ZZ*(N[KVRO]*)?L?\d+[A-Za-z]")
_STANDARD_FOLDER = re.compile(
    r"(^|/)(include/([\w.-]+/)?c\+\+/(\d[\d.]*|v\d|bits|ext)|libstdc\+\+-v3|libsupc\+\+"
    r"|lib(cxx|c\+\+)(abi)?(/src|/trunk)?/(src|include))/"
)
# Wherever they are installed: <vector>, <bits/stl_vector.h>, <__memory/allocator.h>.
_STANDARD_HEADER = re.compile(r"(^|/)([^./]+|(bits|ext|__\w+)/[^/]+|__[^/]+)$")

_RUST_SYMBOL = re.compile(r"_R[A-Z]|_ZN.*17h[0-9a-f]{16}E")
_RUST_CRATES = r"(core|alloc|std|hashbrown)"
_RUST_FOLDER = re.compile(
    rf"^/rustc/|^/rust/deps/|(^|/)(library/{_RUST_CRATES}|hashbrown(-[\d.]+)?)/src/"
)
_RUST_MENTION = re.compile(rf"(?<![\w:]){_RUST_CRATES}(\[\w+\])?::")
# A function of these crates, or their trait for a type of theirs, a generic or a built-in one.
_RUST_OWN_ITEM = re.compile(
    rf"<?{_RUST_CRATES}::(?!.* as (?!{_RUST_CRATES}::))|<[^:]*( as {_RUST_CRATES}::|>::)"
)


def is_allocator(frame: Frame) -> bool:
    return bool(_ALLOCATOR.match(frame.function)) or frame.file.endswith(RUNTIME_FILES)


def is_replaceable(frame: Frame) -> bool:
    """Whether it is the global `operator new`, or the entry to Rust's global allocator."""
    return bool(_REPLACEABLE.match(frame.function))


def is_cxx_library(module_name: str) -> bool:
    return bool(_CXX_LIBRARY.match(module_name))


def is_c_library(module_name: str) -> bool:
    return bool(_C_LIBRARY.match(module_name))


def is_from_c_header(frame: Frame) -> bool:
    return "bits/" in frame.file and bool(_C_HEADER.search(frame.file))


def is_system_library(module_name: str) -> bool:
    return any(kind.match(module_name) for kind in (_C_LIBRARY, _CXX_LIBRARY, _LOADER))


def is_standard(frame: Frame) -> bool:
    """Whether the frame belongs to the standard library of C++ or Rust."""
    return _is_standard(frame.function, frame.decl_file or frame.file)


@cache
def _is_standard(symbol: str, file: str) -> bool:
    """Neither the name nor the file will do alone: users specialise templates in namespace std,
    and keep their headers in folders of any name."""
    if file.endswith(".rs") or _RUST_SYMBOL.match(symbol):
        return _is_standard_rust(symbol, file)
    if _STANDARD_NAMESPACE.match(symbol):
        return not file or bool(_STANDARD_FOLDER.search(file) or _STANDARD_HEADER.search(file))
    return not _UNRESERVED_SYMBOL.match(symbol) and bool(_STANDARD_FOLDER.search(file))


def _is_standard_rust(symbol: str, file: str) -> bool:
    if not _RUST_SYMBOL.match(symbol):  # line tables alone give a bare name
        return bool(_RUST_FOLDER.search(file))
    if file.startswith(("/rustc/", "/rust/deps/")):
        return True
    if _RUST_FOLDER.search(file):
        return bool(_RUST_MENTION.search(name := demangle(symbol)) or _RUST_OWN_ITEM.match(name))
    name = demangle(symbol)
    # A user's `impl From<Mine> for Vec<u8>` has a name like the library's, and only its file tells.
    return bool(_RUST_OWN_ITEM.match(name)) and not (file and name.startswith("<"))
