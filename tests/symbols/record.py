"""Record inputs/symbols again: `python -m tests.symbols.record`.

Needs clang, lld and LLVM 22, g++, binutils and dwz. The answers are llvm-symbolizer's.
"""

import gzip
import json
import shutil
import tempfile
from pathlib import Path

from memprof.model.frames import Frame
from tests.support.toolchain import call, tool
from tests.symbols.builds import DWZ, FIXTURES, RECORDED, Build, make
from tests.symbols.oracle import code_addresses, llvm_chains

ANSWERS = FIXTURES / "llvm-symbolizer.json.gz"


def recorded_answers(name):
    """Addresses, and LLVM's chain for each."""
    rows = json.loads(gzip.decompress(ANSWERS.read_bytes()))[name]
    return [row[0] for row in rows], [tuple(Frame(*frame) for frame in row[1]) for row in rows]


def main():
    answers = {}
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for name, build in RECORDED.items():
            binary = make(build, folder, name)
            addresses = code_addresses(binary)
            answers[name] = list(zip(addresses, llvm_chains(binary, addresses), strict=True))
        # Other forms of "gcc" and "gmlt", which have the same answers.
        make(Build(*RECORDED["gcc"][:2], then=DWZ), folder, "dwz")
        for arguments in (
            "--compress-debug-sections=zlib-gnu gcc zdebug",
            "--only-keep-debug gmlt stripped.debug",
            "--strip-all --add-gnu-debuglink=stripped.debug gmlt stripped",
        ):
            call(tool("objcopy"), *arguments.split(), cwd=folder)
        for file in folder.iterdir():
            if file.is_file() and file.suffix not in (".cpp", ".o", ".twin"):
                shutil.copyfile(file, FIXTURES / file.name)
    ANSWERS.write_bytes(gzip.compress(json.dumps(answers).encode(), mtime=0))


if __name__ == "__main__":
    main()
