"""A heap's frames with readable names, and what is known of each."""

import posixpath
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import numpy as np

from memprof.analysis.sites.names import prepare_readable, readable, valid_text
from memprof.analysis.sites.reserve import RESERVE, reserve_contexts
from memprof.model.frames import Frame
from memprof.model.heap import Heap
from memprof.symbols import provenance


class NamedFrame(NamedTuple):
    """A frame as users see it, with what decides whether it can be a site."""

    function: str  # demangled; `module+0xADDRESS` or a GUID where there is no name
    file: str = ""
    line: int = 0
    column: int = 0
    module: str = ""
    address: int = 0
    inline: bool = False
    home: str = ""  # the file that declares the function, which tells two static ones apart
    decl_line: int = 0
    named: bool = False
    allocator: bool = False
    standard: bool = False  # of the standard library
    module_number: int = -1
    replaced: bool = False  # the program's own version of an allocator, such as operator new
    system: bool = False  # in the C library, the C++ library or the loader
    libc: bool = False  # in the C library, or inlined from one of its headers
    block_use: int = 0
    folded_with: tuple[str, ...] = ()

    @property
    def identity(self) -> tuple[str, str]:
        """Equal for the frames of one function."""
        return self.function, self.home or self.module


# The site of a context that has no frame, or none that is left. It is always frame 0.
NO_FRAME = NamedFrame("[no frames]")


def named_frames(heap: Heap) -> Iterator[NamedFrame]:
    """Yield the frames of each location in turn, innermost first. An unnamed location has one."""
    table = heap.locations
    is_leaf = np.zeros(len(table), bool)
    is_leaf[heap.stacks.values[heap.stacks.starts[heap.stacks.lengths > 0]]] = True
    reserves = set(heap.stacks.values[heap.stacks.starts[reserve_contexts(heap)] + 1].tolist())
    labels = module_labels(heap)
    in_system = [provenance.is_system_library(module.name) for module in heap.modules]
    in_libc = [provenance.is_c_library(module.name) for module in heap.modules]
    in_cxx = [provenance.is_cxx_library(module.name) for module in heap.modules]
    prepare_readable({frame.function for chain in table.chains for frame in chain})
    rows = zip(table.modules.tolist(), table.addresses.tolist(), table.chains, strict=True)
    for location, (module, address, chain) in enumerate(rows):
        for depth, frame in enumerate(chain or (Frame(""),), start=1):
            is_allocator = provenance.is_allocator(frame)
            is_libc = in_libc[module] or provenance.is_from_c_header(frame)
            named = NamedFrame(
                readable(frame.function) or _stand_in(frame, labels[module], address),
                _tidy(frame.file),
                frame.line,
                frame.column,
                labels[module],
                address,
                inline=depth < len(chain),
                home=_tidy(frame.decl_file or frame.file),
                decl_line=frame.decl_line,
                named=bool(frame.function),
                # The runtime takes every stack from inside its own allocation function.
                allocator=is_allocator or (not frame.from_dwarf and bool(is_leaf[location])),
                standard=in_cxx[module] or provenance.is_standard(frame),
                module_number=module,
                replaced=is_allocator
                and not is_leaf[location]
                and provenance.is_replaceable(frame),
                system=in_system[module] or is_libc,
                libc=is_libc,
                block_use=frame.block_use,
                folded_with=chain[-1].folded_with if chain else (),
            )
            if location in reserves:
                named = named._replace(
                    function=RESERVE, home=RESERVE, named=True, standard=False, system=True
                )
            yield named


def _stand_in(frame: Frame, module: str, address: int) -> str:
    return f"{frame.guid:#x}" if frame.guid else f"{module}+{address:#x}"


def module_labels(heap: Heap) -> list[str]:
    """Return the name that tables show for each module."""
    return [valid_text(module.label) for module in heap.modules]


@cache
def _tidy(path: str) -> str:
    return valid_text(posixpath.normpath(path)) if path else ""
