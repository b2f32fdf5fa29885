"""What `top` says of the shop's runs, whose program and libraries a test puts where it likes."""

import shutil

from memprof.symbols.elf.file import ElfFile
from tests.support.cli import memprof
from tests.support.toolchain import INPUTS

SHOP = INPUTS / "shop"
RUN = SHOP / "runs" / "run1.raw"


def build_id(path):
    with ElfFile(path) as elf:
        return elf.build_id.hex()


def place(source, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    return shutil.copyfile(source, path)


def by_id(root, source):
    digits = build_id(source)
    return root / ".build-id" / digits[:2] / f"{digits[2:]}.debug"


def top(*options, profile=RUN):
    """Each row's name, file and line, and the warnings."""
    result = memprof("top", profile, "--json", "-n", 0, *options)
    return {(r["name"], r.get("file"), r.get("line")) for r in result.json()["rows"]}, result.stderr


def named(*options):
    """The functions that have a source line."""
    return {name for name, _, line in top(*options)[0] if line}
