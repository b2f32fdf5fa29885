"""Blocks that the C and C++ libraries allocate, whose type a function's name alone tells."""

import re
from itertools import takewhile

from memprof.model.frames import InlineChain
from memprof.model.types import AllocationType, Layout
from memprof.symbols.types.clues import Sizes

_STANDARD = re.compile(r"_ZN?K?(S[tas]|9__gnu_cxx)")
_STRING = re.compile(
    r"_ZNK?St(7__cxx11|3__1)?(12basic_string|15basic_stringbuf|13basic_filebuf)I(?P<item>[cw])"
    r"|(_+interceptor_|__GI_)?_*strn?dup$|(__GI_)?_IO_file_doallocate$"
)
_OLD_STRING = "_ZNSs4_Rep9_S_create"  # of libstdc++'s old ABI, which its own code still uses
_OLD_STRING_HEADER = 24
_CHARACTERS = {"c": Layout("char", 1, 1), "w": Layout("wchar_t", 4, 4)}
# The library keeps these types' layouts to itself, so each is as large as its blocks.
_HANDLES = {"__fopen_internal": "FILE", "_IO_new_fdopen": "FILE", "__alloc_dir": "DIR"}


def library_type(chain: InlineChain, sizes: Sizes) -> AllocationType | None:
    """Returns the type of the blocks that a library function allocates, if it is a known one."""
    inner = takewhile(lambda frame: _STANDARD.match(frame.function), chain)
    for frame in (*chain[:1], *inner):
        if match := _STRING.match(frame.function):
            return AllocationType(_CHARACTERS[match["item"] or "c"], "array", "string")
    if chain and chain[0].function.startswith(_OLD_STRING):
        return AllocationType(_CHARACTERS["c"], "array", "string", _OLD_STRING_HEADER)
    if chain and (name := _HANDLES.get(chain[0].function)) and sizes.smallest == sizes.largest > 0:
        return AllocationType(Layout(name, sizes.largest, is_library=True), "object", "library")
    return None
