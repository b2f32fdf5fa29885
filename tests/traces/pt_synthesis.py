"""Synthetic Intel PT bundles: the packets that a CPU would write for a recorded run.

Packets and perf records are spelled out here, so that they share no mistake with the schemas.
`python -m tests.traces.pt_synthesis` writes the docs' example, inputs/pt/migration.
"""

import gzip
import json
import shutil
import struct
from functools import cache
from typing import NamedTuple

from tests.support.toolchain import INPUTS

PROGRAM = INPUTS / "pt" / "program"
EXAMPLE = INPUTS / "pt" / "migration"
LINK_ADDRESS = 0x200000
HANG = 0x201490  # the function of that name
KERNEL_ADDRESS = 0xFFFFFFFF81000000
PID = 100
CPU_INFO = {"vendor": "GenuineIntel", "family": 6, "model": 85, "stepping": 4}
CONVERSION = {"timeMult": 1 << 30, "timeShift": 31, "timeZero": "18446744073709550616"}  # 2 GHz


class Step(NamedTuple):
    address: int
    size: int
    kind: str
    function: str


@cache
def run(load_address=LINK_ADDRESS):
    """Every instruction of one run of the program."""
    lines = gzip.decompress((INPUTS / "pt" / "steps.txt.gz").read_bytes()).decode().splitlines()
    return [
        Step(int(address, 16) - LINK_ADDRESS + load_address, int(size), kind, function)
        for address, size, kind, function in map(str.split, lines)
    ]


class Packets:
    def __init__(self):
        self._data = bytearray()
        self._bits = 1
        self._returns = []

    def __bytes__(self):
        return bytes(self.raw(b"")._data)

    def raw(self, packet):
        if self._bits > 1:
            self._data.append(self._bits << 1)
            self._bits = 1
        self._data += packet
        return self

    def psb(self, ip=None, tsc=None):
        self._returns.clear()
        self.raw(b"\x02\x82" * 8).time(tsc).raw(b"\x99\x01")
        if ip is not None:
            self._ip(0xDD, ip)
        return self.raw(b"\x02\x23")

    def time(self, tsc):
        return self if tsc is None else self.raw(b"\x19" + tsc.to_bytes(7, "little"))

    def enable(self, ip):
        return self._ip(0xD1, ip)

    def interrupt(self, ip):
        return self._ip(0xDD, ip).raw(b"\x01")

    def overflow(self, ip):
        self._returns.clear()
        return self.raw(b"\x02\xf3")._ip(0xDD, ip)

    def execute(self, steps, start, stop, psb_every=0, tsc=None):
        """Run steps[start:stop] with tracing enabled. Time, if kept, is a tick an instruction."""
        for index in range(start, stop):
            now = None if tsc is None else tsc + index - start
            if psb_every and index > start and (index - start) % psb_every == 0:
                self.psb(steps[index].address, now)
            self._step(
                steps[index], steps[index + 1].address if index + 1 < len(steps) else None, now
            )
        return self

    def visit(self, steps, start=0, stop=None, psb_every=0, tsc=None):
        """A stay on a CPU: a PSB, then the steps, then an interrupt unless the program ended."""
        stop = len(steps) if stop is None else stop
        self.psb(tsc=tsc).enable(steps[start].address).execute(steps, start, stop, psb_every, tsc)
        return self.interrupt(steps[stop].address) if stop < len(steps) else self

    def _step(self, step, target, tsc):
        following = step.address + step.size
        if step.kind.endswith("call") and step.kind != "syscall":
            self._returns.append(following)
        if step.kind == "branch":
            self._bit(target != following)
        elif step.kind == "return" and self._returns:
            self._bit(self._returns.pop() == target)
        elif step.kind in ("return", "indirect-call", "indirect-jump"):
            self._ip(0xCD, target)
        elif step.kind == "syscall":
            self.time(tsc).raw(b"\x01")
            if target is not None:
                self.enable(target)

    def _bit(self, taken):
        self._bits = self._bits << 1 | taken
        if self._bits >= 1 << 6:
            self.raw(b"")

    def _ip(self, opcode, ip):
        return self.raw(struct.pack("<BQ", opcode, ip))


def switch(direction, tid, tsc, pid=PID):
    """A context-switch record. `tsc` must be even, to survive CONVERSION."""
    misc = {"in": 0, "out": 1 << 13}[direction]
    nanoseconds = (int(CONVERSION["timeZero"]) + tsc // 2) % 2**64
    return struct.pack("<IHHIIIIQ", 15, misc, 32, 0, 0, pid, tid, nanoseconds)


def per_thread(folder, traces, load_address=LINK_ADDRESS):
    """Write a bundle of {tid: packets}, and return the path of its JSON file."""
    threads = [
        {"tid": tid, "iptTrace": _save(folder, f"{tid}.trace", trace)}
        for tid, trace in traces.items()
    ]
    return _describe(folder, processes=[_process(threads, load_address)])


def per_cpu(folder, cpus, tids=()):
    """Write a bundle of {cpu: (packets, switch records)}."""
    process = _process([{"tid": tid} for tid in tids], LINK_ADDRESS)
    return _describe(folder, processes=[process], **_cpus(folder, cpus))


def kernel(folder, traces, **fields):
    """Write a bundle of {cpu: packets}, in which the program plays the kernel."""
    cpus = {cpu: (trace, []) for cpu, trace in traces.items()}
    return _describe(folder, kernel={"file": "program", **fields}, **_cpus(folder, cpus))


def migration(folder):
    """Thread 101 runs on CPU 3, on CPU 5 and on CPU 3 again; 102 runs once, in between."""
    steps = run()
    third = len(steps) // 3
    stays = [
        (3, 101, 100_000, 0, third),
        (3, 102, 200_000, 0, len(steps)),
        (5, 101, 200_000, third, 2 * third),
        (3, 101, 300_000, 2 * third, len(steps)),
    ]
    cpus = {cpu: (Packets(), []) for cpu, *_ in stays}
    for cpu, tid, tsc, start, stop in stays:
        packets, switches = cpus[cpu]
        packets.visit(steps, start, stop, tsc=tsc + 10)
        switches += [switch("in", tid, tsc), switch("out", tid, tsc + 50_000)]
    return per_cpu(folder, cpus, tids=[101])


def edit(bundle, change):
    """Let `change` alter the JSON document in place."""
    document = json.loads(bundle.read_text())
    change(document)
    bundle.write_text(json.dumps(document))
    return bundle


def _process(threads, load_address):
    module = {"systemPath": "/opt/program", "file": "program", "loadAddress": hex(load_address)}
    return {"pid": PID, "triple": "x86_64-*-linux", "threads": threads, "modules": [module]}


def _cpus(folder, cpus):
    described = [
        {
            "id": cpu,
            "iptTrace": _save(folder, f"cpu{cpu}.trace", packets),
            "contextSwitchTrace": _save(folder, f"cpu{cpu}.switches", b"".join(switches)),
        }
        for cpu, (packets, switches) in cpus.items()
    ]
    return {"cpus": described, "tscPerfZeroConversion": CONVERSION}


def _save(folder, name, data):
    (folder / name).write_bytes(bytes(data))
    return name


def _describe(folder, **fields):
    shutil.copyfile(PROGRAM, folder / "program")
    document = {"type": "intel-pt", "cpuInfo": CPU_INFO, **fields}
    return folder / _save(folder, "trace.json", json.dumps(document, indent=2).encode())


if __name__ == "__main__":
    EXAMPLE.mkdir(exist_ok=True)
    migration(EXAMPLE)
