"""The JSON file that describes a trace saved by LLDB."""

import json
import os
import stat
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple, NoReturn

from memprof.base.files.source import read_source
from memprof.errors import MemprofError, file_error
from memprof.schemas.pt import KERNEL_LOAD_ADDRESS

_KERNEL_PID = 1  # as LLDB numbers it
_MASK = (1 << 64) - 1
_REMEDY = "`trace schema intel-pt` in LLDB describes the format"


class TscConversion(NamedTuple):
    """perf_event's time_mult, time_shift and time_zero."""

    mult: int
    shift: int
    zero: int

    def tsc(self, nanoseconds: int) -> int:
        """Convert perf_event's time to the time stamp counter."""
        return ((nanoseconds - self.zero & _MASK) << self.shift) // self.mult & _MASK

    def nanoseconds(self, tsc: int) -> int:
        """Convert the time stamp counter to perf_event's time."""
        return self.zero + (tsc * self.mult >> self.shift) & _MASK


class BundleModule(NamedTuple):
    path: str
    load_address: int
    uuid: bytes


class BundleThread(NamedTuple):
    tid: int
    trace: str | None


class BundleProcess(NamedTuple):
    pid: int
    threads: list[BundleThread]
    modules: list[BundleModule]


class Core(NamedTuple):
    """One CPU, with the paths of its trace and of its context-switch records."""

    id: int
    trace: str
    switches: str


class Bundle(NamedTuple):
    """The contents of a trace.json."""

    name: str
    cpu: tuple[bool, int, int, int]  # is Intel, family, model, stepping
    processes: list[BundleProcess]  # a kernel is one process with a thread for each core
    cores: list[Core] | None  # None unless threads are to be found by their context switches
    conversion: TscConversion | None


def read_bundle(path: str | os.PathLike[str]) -> Bundle:
    """Read and validate a bundle, given its JSON file or the directory that `trace save` wrote."""
    path = os.path.join(path, "trace.json") if os.path.isdir(path) else os.fspath(path)
    source = read_source(path)
    try:
        document = json.loads(bytes(source.data))  # bytes: it detects a BOM and UTF-16
    except (ValueError, RecursionError) as error:
        cause = f": {error}" if isinstance(error, json.JSONDecodeError) else ""
        problem = f"not valid JSON{cause}" if len(source.data) else "the file is empty"
        raise MemprofError(
            problem, path=source.name, remedy="give the trace.json that LLDB's `trace save` wrote"
        ) from error
    return _bundle(_Node(source.name, os.path.dirname(path) or os.curdir, "", document))


def _bundle(root: "_Node") -> Bundle:
    root["type"].one_of("intel-pt")
    info = root["cpuInfo"]
    is_intel = info["vendor"].one_of("GenuineIntel", "unknown") == "GenuineIntel"
    cpu = (
        is_intel,
        info["family"].integer(16),
        info["model"].integer(8),
        info["stepping"].integer(8),
    )
    conversion = None
    if "tscPerfZeroConversion" in root or "cpus" in root:
        conversion = _conversion(root["tscPerfZeroConversion"])
    if "kernel" in root:
        return Bundle(root.name, cpu, [_kernel(root)], None, conversion)
    processes = [_process(node, "cpus" in root) for node in root["processes"]]
    cores = None
    if "cpus" in root:
        cores = [
            Core(number, node["iptTrace"].file(), node["contextSwitchTrace"].file())
            for number, node in _cpus(root)
        ]
    elif not any(thread.trace for process in processes for thread in process.threads):
        root["processes"].reject('must have a thread with an "iptTrace" when there are no "cpus"')
    return Bundle(root.name, cpu, processes, cores, conversion)


def _conversion(node: "_Node") -> TscConversion:
    mult = node["timeMult"].integer(32) or node["timeMult"].reject("must not be 0")
    return TscConversion(mult, node["timeShift"].integer(6), node["timeZero"].address())


def _cpus(root: "_Node") -> Iterator[tuple[int, "_Node"]]:
    seen = set()
    for node in root["cpus"]:
        if (number := node["id"].integer(32)) in seen:
            node["id"].reject(f"repeats CPU {number}")
        seen.add(number)
        yield number, node


def _kernel(root: "_Node") -> BundleProcess:
    if "processes" in root and list(root["processes"]):
        root["processes"].reject('must be empty in a bundle with a "kernel"')
    kernel = root["kernel"]
    address = kernel["loadAddress"].address() if "loadAddress" in kernel else KERNEL_LOAD_ADDRESS
    threads = [BundleThread(number, node["iptTrace"].file()) for number, node in _cpus(root)]
    return BundleProcess(_KERNEL_PID, threads, [BundleModule(kernel["file"].file(), address, b"")])


def _process(node: "_Node", is_per_cpu: bool) -> BundleProcess:
    threads = []
    for thread in node["threads"]:
        if is_per_cpu and "iptTrace" in thread:
            thread["iptTrace"].reject('must be left out in a bundle with "cpus"')
        trace = thread["iptTrace"].file() if "iptTrace" in thread else None
        threads.append(BundleThread(thread["tid"].integer(63), trace))
    return BundleProcess(
        node["pid"].integer(63), threads, [_module(item) for item in node["modules"]]
    )


def _module(node: "_Node") -> BundleModule:
    path = node["file" if "file" in node else "systemPath"].file()
    return BundleModule(
        path, node["loadAddress"].address(), node["uuid"].uuid() if "uuid" in node else b""
    )


class _Node:
    """A JSON value with its path in the document, for error messages."""

    def __init__(self, name: str, folder: str, place: str, value: Any) -> None:
        self.name = name
        self._folder = folder
        self._place = place
        self._value = value

    def __contains__(self, key: str) -> bool:
        return self._as(dict, "an object").get(key) is not None

    def __getitem__(self, key: str) -> "_Node":
        place = f"{self._place}.{key}".lstrip(".")
        child = _Node(self.name, self._folder, place, self._as(dict, "an object").get(key))
        return child if key in self else child.reject("is missing")

    def __iter__(self) -> Iterator["_Node"]:
        for index, item in enumerate(self._as(list, "a list")):
            yield _Node(self.name, self._folder, f"{self._place}[{index}]", item)

    def reject(self, problem: str) -> NoReturn:
        raise MemprofError(
            f"{self._place or 'the document'} {problem}", path=self.name, remedy=_REMEDY
        )

    def one_of(self, *choices: str) -> str:
        if self._value not in choices:
            self._expected(" or ".join(map(json.dumps, choices)))
        return str(self._value)

    def integer(self, bits: int) -> int:
        if type(self._value) is not int or not 0 <= self._value < 1 << bits:
            self._expected(f"an integer from 0 to {(1 << bits) - 1}")
        return int(self._value)

    def address(self) -> int:
        """Return a 64-bit number. It may be written as a string, which JSON does not round."""
        if not isinstance(self._value, str):
            return self.integer(64)
        with suppress(ValueError):
            if 0 <= (number := int(self._value, 0)) <= _MASK:
                return number
        self._expected("a 64-bit number, in decimal or with 0x")

    def uuid(self) -> bytes:
        with suppress(ValueError):
            return bytes.fromhex(self._as(str, "a string").replace("-", ""))
        self._expected("a build id in hexadecimal")

    def file(self) -> str:
        """Return the path of an existing file. A relative path starts at the bundle."""
        path = os.path.join(self._folder, self._as(str, "a path"))
        try:
            mode = os.stat(path).st_mode
        except ValueError:
            self._expected("a path")
        except OSError as error:
            raise file_error(f"{self.name}: {self._place}: {path}", error) from error
        if not stat.S_ISREG(mode):
            self._expected("the path of a regular file")
        return path

    def _as(self, kind: type, description: str) -> Any:
        return self._value if isinstance(self._value, kind) else self._expected(description)

    def _expected(self, description: str) -> NoReturn:
        if isinstance(self._value, dict | list):
            found = "a list" if isinstance(self._value, list) else "an object"
        elif len(found := json.dumps(self._value)) > 80:
            found = f"{found[:77]}..."
        self.reject(f"must be {description}, not {found}")
