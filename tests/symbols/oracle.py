"""llvm-symbolizer as the judge of our inline chains."""

import json
import tempfile
from contextlib import contextmanager
from pathlib import Path

from memprof.model.frames import Frame
from memprof.symbols.elf.file import ElfFile
from tests.support.toolchain import call, tool


def code_addresses(binary, step=1):
    """Every `step`th byte of the executable segments."""
    with ElfFile(binary) as elf:
        segments = [segment for segment in elf.segments if segment.executable]
    return [a for s in segments for a in range(s.vaddr, s.vaddr + s.memory_size, step)]


@contextmanager
def without_symbols(binary):
    """A copy without symbol tables, whose names LLVM would otherwise prefer."""
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, "copy")
        strip = ("--strip-all", "--keep-section=.debug_*", "-R", ".dynsym", "--allow-broken-links")
        call(tool("llvm-objcopy", 22), *strip, binary, copy)
        if (package := Path(f"{binary}.dwp")).exists():
            Path(f"{copy}.dwp").symlink_to(package.resolve())
        yield copy


def ask_llvm(copy, addresses, folder):
    """Relative .dwo paths start in `folder`."""
    output = call(
        tool("llvm-symbolizer", 22),
        *("--output-style=JSON", "--no-demangle", "--no-debuginfod", f"--obj={copy}"),
        input="".join(f"{address:#x}\n" for address in addresses).encode(),
        cwd=folder,
    )
    return [_chain(json.loads(line)["Symbol"]) for line in output.splitlines()]


def llvm_chains(binary, addresses):
    with without_symbols(binary) as copy:
        return ask_llvm(copy, addresses, Path(binary).parent)


def _chain(frames):
    if not frames[0]["FunctionName"]:
        return ()
    keys = ("FunctionName", "FileName", "Line", "Column", "StartFileName", "StartLine")
    return tuple(Frame(*(frame[key] for key in keys), from_dwarf=True) for frame in frames)


def differences(addresses, ours, theirs, decl_files=True):
    """Where the chains differ.

    LLVM gives no `decl_file` when GCC stores it in the abbreviation (DW_FORM_implicit_const), and
    we do: without `decl_files`, ours is compared only where LLVM has one.
    """
    found = []
    for address, mine, llvm in zip(addresses, ours, theirs, strict=True):
        if not decl_files and len(mine) == len(llvm):
            pairs = zip(mine, llvm, strict=True)
            mine = tuple(a if b.decl_file else a._replace(decl_file="") for a, b in pairs)
        if mine != llvm:
            found.append((hex(address), mine, llvm))
    return found
