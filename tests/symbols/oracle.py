"""llvm-symbolizer as the judge of our inline chains."""

import json
import tempfile
from pathlib import Path

from memprof.model.frames import Frame
from memprof.symbols.elf import ElfFile
from tests.support.toolchain import call, tool


def code_addresses(binary, step=1):
    """Every `step`th byte of the executable segments."""
    with ElfFile(binary) as elf:
        segments = [segment for segment in elf.segments if segment.executable]
    return [a for s in segments for a in range(s.vaddr, s.vaddr + s.memory_size, step)]


def llvm_chains(binary, addresses):
    """LLVM sees a copy without symbol tables, whose names it would otherwise prefer."""
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, "copy")
        strip = ("--strip-all", "--keep-section=.debug_*", "-R", ".dynsym", "--allow-broken-links")
        call(tool("llvm-objcopy", 22), *strip, binary, copy)
        if (package := Path(f"{binary}.dwp")).exists():
            Path(f"{copy}.dwp").symlink_to(package.resolve())
        output = call(
            tool("llvm-symbolizer", 22),
            *("--output-style=JSON", "--no-demangle", "--no-debuginfod", f"--obj={copy}"),
            input="".join(f"{address:#x}\n" for address in addresses).encode(),
        )
    return [_chain(json.loads(line)["Symbol"]) for line in output.splitlines()]


def _chain(frames):
    if not frames[0]["FunctionName"]:
        return ()
    keys = ("FunctionName", "FileName", "Line", "Column", "StartFileName", "StartLine")
    return tuple(Frame(*(frame[key] for key in keys), from_dwarf=True) for frame in frames)


def differences(addresses, ours, theirs):
    return [
        (hex(address), mine, llvm)
        for address, mine, llvm in zip(addresses, ours, theirs, strict=True)
        if mine != llvm
    ]
