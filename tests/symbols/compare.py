"""Check and time the symbolizer beside llvm-symbolizer-22 on any binary.

python -m tests.symbols.compare BINARY [COUNT | PROFILE]

It takes so many random addresses, or all that the profile has in the binary.
"""

import random
import resource
import sys
import time
from pathlib import Path

from memprof.loading.loader import merge_inputs
from memprof.loading.reading import Reading
from memprof.symbols.dwarf import symbolize
from memprof.symbols.elf.file import ElfFile
from tests.symbols.oracle import ask_llvm, differences, without_symbols


def cpu_seconds(who):
    return sum(resource.getrusage(who)[:2])


def addresses_in(elf, choice):
    if not choice.isdigit():
        heap = merge_inputs(Reading.of([choice]))
        number = [module.build_id for module in heap.modules].index(elf.build_id)
        return heap.locations.addresses[heap.locations_of(number)].tolist()
    code = next(segment for segment in elf.segments if segment.executable)
    everywhere = range(code.vaddr, code.vaddr + code.memory_size)
    return sorted(random.Random(0).sample(everywhere, min(int(choice), len(everywhere))))


def main(binary, choice="5000"):
    elf = ElfFile(binary)
    addresses = addresses_in(elf, choice)
    both = (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)
    cpu, wall = sum(map(cpu_seconds, both)), time.monotonic()
    ours = symbolize(elf, addresses)
    cpu, wall = sum(map(cpu_seconds, both)) - cpu, time.monotonic() - wall
    with without_symbols(binary) as copy:
        llvm_cpu = cpu_seconds(resource.RUSAGE_CHILDREN)
        theirs = ask_llvm(copy, addresses, Path(binary).parent)
        llvm_cpu = cpu_seconds(resource.RUSAGE_CHILDREN) - llvm_cpu

    wrong = differences(addresses, ours, theirs, decl_files=False)
    print(f"{len(addresses):,} addresses, {sum(map(bool, theirs)):,} named, {len(wrong):,} differ")
    print(f"memprof {cpu:.2f} s of CPU ({wall:.2f} s of wall time), LLVM {llvm_cpu:.2f} s of CPU")
    print(f"ratio of CPU times {cpu / llvm_cpu:.2f}")
    for difference in wrong[:3]:
        print(*difference, sep="\n  ")
    return 1 if wrong else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
