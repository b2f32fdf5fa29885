"""Build program.c, single-step it with ptrace, and save each instruction that it ran.

Run `python inputs/pt/record.py` on x86-64 Linux with clang-22, lld-22 and llvm-objdump-22.
A line of steps.txt.gz is: address, size, kind, function.
"""

import ctypes
import gzip
import os
import re
import subprocess
from pathlib import Path

HERE = Path(__file__).parent
PROGRAM = HERE / "program"
PTRACE_TRACEME, PTRACE_PEEKUSER, PTRACE_SINGLESTEP = 0, 3, 9
RIP_OFFSET = 16 * 8


def build():
    flags = "-O2 -fno-unroll-loops -static -nostdlib -fuse-ld=lld -Wl,--build-id=sha1"
    subprocess.run(["clang-22", *flags.split(), "program.c", "-o", PROGRAM], cwd=HERE, check=True)


def kind_of(mnemonic, operands):
    how = "indirect-" if operands.startswith("*") else ""
    if mnemonic.startswith(("call", "jmp")):
        return how + ("call" if mnemonic.startswith("call") else "jump")
    if mnemonic.startswith("j"):
        return "branch"
    return {"retq": "return", "syscall": "syscall"}.get(mnemonic, "other")


def disassemble():
    instructions = {}
    for line in subprocess.check_output(["llvm-objdump-22", "-d", PROGRAM], text=True).splitlines():
        if match := re.fullmatch(r"\w+ <(\w+)>:", line):
            function = match[1]
        elif match := re.fullmatch(r" +(\w+): ([^\t]+)\t(\w+)\t?(.*)", line):
            size, kind = len(match[2].split()), kind_of(match[3], match[4])
            instructions[int(match[1], 16)] = f"{match[1]} {size} {kind} {function}\n"
    return instructions


def addresses_run():
    ptrace = ctypes.CDLL(None).ptrace
    ptrace.argtypes, ptrace.restype = [ctypes.c_long] * 4, ctypes.c_long
    if not (child := os.fork()):
        ptrace(PTRACE_TRACEME, 0, 0, 0)
        os.execv(PROGRAM, [PROGRAM])
    while os.WIFSTOPPED(os.waitpid(child, 0)[1]):
        yield ptrace(PTRACE_PEEKUSER, child, RIP_OFFSET, 0)
        ptrace(PTRACE_SINGLESTEP, child, 0, 0)


if __name__ == "__main__":
    build()
    instructions = disassemble()
    steps = "".join(instructions[address] for address in addresses_run())
    (HERE / "steps.txt.gz").write_bytes(gzip.compress(steps.encode(), mtime=0))
