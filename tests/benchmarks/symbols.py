"""What naming costs: with and without the symbol cache, and with the binary in a large folder.

python -m tests.benchmarks.symbols RUN BINARY
"""

import os
import shutil
import sys
import tempfile
from pathlib import Path

from tests.benchmarks.measure import MEMPROF, Cached, compare
from tests.support.toolchain import INPUTS

FILES, FILES_PER_FOLDER = 63_000, 100


def fill(tree):
    """A build folder, in which every third file is an object file."""
    for number in range(FILES):
        folder = tree / "objects" / str(number // FILES_PER_FOLDER)
        folder.mkdir(parents=True, exist_ok=True)
        if number % FILES_PER_FOLDER == 0:
            shutil.copyfile(INPUTS / "symbols" / "dwo-main.dwo", folder / "0")
            (folder / "1").write_text("text")
        elif (place := number % FILES_PER_FOLDER) > 1:
            os.link(folder / ("1" if place % 3 else "0"), folder / str(place))


def main(run, binary):
    top = [*MEMPROF, "top", run, "-b"]
    show = ["llvm-profdata-22", "show", "--memory", run, "--profiled-binary", binary]
    compare(
        {
            "`llvm-profdata-22 show`": show,
            "`top`, with nothing cached": [*top, binary],
            "`top`, the second time": Cached([*top, binary]),
        }
    )
    with tempfile.TemporaryDirectory() as scratch:
        tree = Path(scratch)
        fill(tree)
        for where in ("bin", "objects/99/last"):
            link = tree / where / Path(binary).name
            link.parent.mkdir()
            link.symlink_to(Path(binary).resolve())
            label = f"`-b` a folder of {FILES:,} files, the binary in {where}/"
            compare({"`top -b BINARY`": Cached([*top, binary]), label: Cached([*top, tree])})
            link.unlink()


if __name__ == "__main__":
    main(*sys.argv[1:])
