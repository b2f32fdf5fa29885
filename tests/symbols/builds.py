"""The ways to build the sample program in inputs/symbols/src."""

import shutil
from typing import NamedTuple

from tests.support.toolchain import INPUTS, call, tool

FIXTURES = INPUTS / "symbols"
SOURCES = ("main.cpp", "store.cpp")
GMLT = "-gmlt -fdebug-info-for-profiling"


class Build(NamedTuple):
    flags: str
    compiler: str = "clang++-22"
    then: tuple[str, ...] = ()  # commands to run afterwards; APP stands for the binary


def make(build, folder, name="app"):
    """Build in `folder`, leaving no trace of its path in the result."""
    shutil.copytree(FIXTURES / "src", folder, dirs_exist_ok=True)
    compiler = tool(build.compiler)
    flags = ["-O2", "-fno-exceptions", f"-ffile-prefix-map={folder}=.", *build.flags.split()]
    if "-fuse-ld=lld" in flags:
        flags.append(f"--ld-path={tool('ld.lld', 22)}")
    objects = [f"{name}-{source.removesuffix('.cpp')}.o" for source in SOURCES]
    for source, output in zip(SOURCES, objects, strict=True):
        call(compiler, *flags, "-c", source, "-o", output, cwd=folder)
    link = ["-nostdlib", "-Wl,-e,main,--build-id"]
    if "-fuse-ld" not in build.flags:
        link.append("-Wl,-z,noseparate-code")  # GNU ld would pad the file to whole pages
    call(compiler, *link, *flags, *objects, "-o", name, cwd=folder)
    for command in build.then:
        program, *arguments = command.replace("APP", name).split()
        call(tool(program), *arguments, cwd=folder)
    return folder / name


PACKAGE = ("llvm-dwp-22 -e APP -o APP.dwp", "rm APP-main.dwo APP-store.dwo")
DWZ = ("cp APP APP.twin", "dwz -m APP.sup APP APP.twin")

# These are committed, with LLVM's answers.
RECORDED = {
    "gmlt": Build(GMLT),
    "dwarf4": Build("-gdwarf-4 -no-pie -ffunction-sections -Wl,--gc-sections"),
    "dwarf64": Build("-gdwarf-5 -gdwarf64 -O3"),
    "lto": Build("-g -flto -fuse-ld=lld"),
    "gcc": Build("-g -shared -fPIC", "g++"),
    "zlib": Build("-g -gz=zlib"),
    "zstd": Build("-g", then=("llvm-objcopy-22 --compress-debug-sections=zstd APP",)),
    "dwo": Build("-g -gsplit-dwarf"),
    "dwp": Build("-g -gsplit-dwarf", then=PACKAGE),
    "dwp4": Build("-gdwarf-4 -gsplit-dwarf", then=PACKAGE),
}
