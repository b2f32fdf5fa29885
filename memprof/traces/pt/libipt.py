"""Intel's decoder library, through ctypes."""

import ctypes
import os
import weakref
from collections.abc import Iterator
from ctypes import c_char_p, c_int, c_size_t, c_uint64, c_void_p
from functools import cache
from itertools import repeat
from operator import length_hint
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from memprof.base.arrays.records import unpacker
from memprof.errors import MemprofError
from memprof.schemas import pt as schema
from memprof.schemas.dtypes import dtype_of

LIBRARY = "libipt.so.2"

_BLOCKS_PER_BATCH = 256
_MAPPED_CODE_LIMIT = 1 << 32  # code that stays mapped keeps its cache of decoded blocks
_CONFIG, _BLOCK = dtype_of(schema.PT_CONFIG), dtype_of(schema.PT_BLOCK)
_EVENT_SIZE, _INSN_SIZE = schema.PT_EVENT.sizeof(), schema.PT_INSN.sizeof()
_event_at = unpacker(schema.PT_EVENT, "type", "flags", "tsc", "mode")
_insn_at = unpacker(schema.PT_INSN, "ip", "mode")

TraceBytes = NDArray[np.uint8]


@cache
def library() -> ctypes.CDLL:
    """Load libipt. Pass it ctypes objects: declaring argtypes would double the cost of a call."""
    try:
        ipt = ctypes.PyDLL(LIBRARY)  # the calls are too short to be worth giving up the GIL
    except OSError as error:
        raise MemprofError(
            f"decoding Intel PT needs Intel's libipt, and {LIBRARY} cannot be loaded",
            remedy="install it: `apt install libipt2` on Debian or Ubuntu, `dnf install libipt` "
            "on Fedora",
        ) from error
    for name in (
        "qry_alloc_decoder",
        "insn_alloc_decoder",
        "blk_alloc_decoder",
        "image_alloc",
        "iscache_alloc",
    ):
        getattr(ipt, f"pt_{name}").restype = c_void_p
    ipt.pt_errstr.restype = c_char_p
    return ipt


def error_text(status: int) -> str:
    return str(library().pt_errstr(c_int(-status)).decode())


def _allocated(pointer: int | None) -> c_void_p:
    if not pointer:
        raise MemoryError
    return c_void_p(pointer)


class Cpu:
    """The traced processor, and the errata that libipt knows it to have."""

    def __init__(self, is_intel: bool, family: int, model: int, stepping: int) -> None:
        vendor = schema.PCV_INTEL if is_intel else schema.PCV_UNKNOWN
        cpu = schema.PT_CPU.build(
            {"vendor": vendor, "family": family, "model": model, "stepping": stepping}
        )
        errata = ctypes.create_string_buffer(schema.PT_ERRATA_SIZE)
        self.is_known: bool = library().pt_cpu_errata(errata, cpu) >= 0
        self._config = np.zeros(1, _CONFIG)
        self._config[0] = (_CONFIG.itemsize, 0, 0, cpu, errata.raw, 0)

    def config(self, trace: TraceBytes, flags: int) -> bytes:
        """Return a `struct pt_config` for decoding this trace."""
        config = self._config
        config["begin"] = trace.ctypes.data
        config["end"] = trace.ctypes.data + len(trace)
        config["flags"] = flags
        return config.tobytes()


class Image:
    """The code of one process."""

    def __init__(self) -> None:
        ipt = library()
        self.handle = _allocated(ipt.pt_image_alloc(None))
        self._sections = _allocated(ipt.pt_iscache_alloc(None))
        ipt.pt_iscache_set_limit(self._sections, c_uint64(_MAPPED_CODE_LIMIT))
        weakref.finalize(self, _free_image, ipt, self.handle, self._sections)

    def add(self, path: str, offset: int, size: int, address: int) -> None:
        """Map a part of a file at `address`."""
        ipt = library()
        numbers = map(c_uint64, (offset, size, address))
        status = ipt.pt_iscache_add_file(self._sections, os.fsencode(path), *numbers)
        if status >= 0:
            status = ipt.pt_image_add_cached(self.handle, self._sections, c_int(status), None)
        if status < 0:
            raise MemprofError(
                f"libipt cannot load its segment at {address:#x}: {error_text(status)}",
                path=path,
                remedy="check the file and its loadAddress",
            )


def _free_image(ipt: ctypes.CDLL, image: c_void_p, sections: c_void_p) -> None:
    ipt.pt_image_free(image)
    ipt.pt_iscache_free(sections)


class Event(NamedTuple):
    type: int
    tsc: int | None
    mode: int
    is_status_update: bool  # it repeats the state at a PSB


class Decoder:
    """The base of libipt's three decoders. Use one in a `with` block, which frees it."""

    _PREFIX = ""
    _FLAGS = 0

    def __init__(self, cpu: Cpu, trace: TraceBytes, image: Image | None = None) -> None:
        self._keep_alive = trace, image
        self._handle = _allocated(self._function("alloc_decoder")(cpu.config(trace, self._FLAGS)))
        if image is not None:
            self._function("set_image")(self._handle, image.handle)
        self._event = ctypes.create_string_buffer(_EVENT_SIZE)
        self._number = c_uint64()
        self._number_pointer = ctypes.byref(self._number)
        self._get_offset = self._function("get_offset")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._function("free_decoder")(self._handle)

    def sync_forward(self) -> int:
        """Go to the next PSB, and return libipt's status."""
        return int(self._function("sync_forward")(self._handle))

    def event(self) -> tuple[int, Event]:
        """Return libipt's status and the next pending event."""
        status = self._function("event")(self._handle, self._event, c_size_t(_EVENT_SIZE))
        kind, flags, tsc, mode = _event_at(memoryview(self._event), 0)
        time = tsc if flags & schema.EVENT_HAS_TSC else None
        return status, Event(kind, time, mode, bool(flags & schema.EVENT_IS_STATUS_UPDATE))

    def offset(self) -> int:
        """How far into the trace the decoder has read."""
        self._get_offset(self._handle, self._number_pointer)
        return self._number.value

    def _function(self, name: str) -> Any:
        return getattr(library(), f"pt_{self._PREFIX}_{name}")


class QueryDecoder(Decoder):
    """Reads packets, and needs no code."""

    _PREFIX = "qry"

    def next_psb(self) -> tuple[int, int, int | None]:
        """The status, the PSB's offset, and the address at which it was written."""
        status = self._function("sync_forward")(self._handle, self._number_pointer)
        ip = None if status & schema.PTS_IP_SUPPRESSED else self._number.value
        self._function("get_sync_offset")(self._handle, self._number_pointer)
        return status, self._number.value, ip


class InstructionDecoder(Decoder):
    _PREFIX = "insn"

    def instructions(self) -> Iterator[tuple[int, int, int]]:
        """Yield the status, address and mode of each instruction, until the caller stops."""
        insn = ctypes.create_string_buffer(_INSN_SIZE)
        view, decode, size = memoryview(insn), self._function("next"), c_size_t(_INSN_SIZE)
        while True:
            status = decode(self._handle, insn, size)
            address, mode = _insn_at(view, 0)
            yield status, address, mode


class BlockBatch:
    """A reusable array of `struct pt_block`, with a ctypes pointer to each element."""

    def __init__(self) -> None:
        self.blocks = np.zeros(_BLOCKS_PER_BATCH, _BLOCK)
        memory = ctypes.c_char.from_buffer(self.blocks.view(np.uint8).data)
        offsets = range(0, self.blocks.nbytes, _BLOCK.itemsize)
        self.pointers = [ctypes.byref(memory, offset) for offset in offsets]


class BlockDecoder(Decoder):
    """Decodes up to the next branch in one call."""

    _PREFIX = "blk"
    _FLAGS = schema.END_ON_CALL | schema.END_ON_JUMP  # keeps an endless loop's blocks small

    def blocks(self, batch: BlockBatch) -> tuple[int, NDArray[np.void]]:
        """Decode until the batch is full or a status is not zero. The loop runs in C, for speed."""
        pointers = iter(batch.pointers)
        handle, size = c_void_p.from_param(self._handle.value), c_size_t.from_param(_BLOCK.itemsize)
        statuses = map(self._function("next"), repeat(handle), pointers, repeat(size))
        status = next(filter(None, statuses), 0)
        return status, batch.blocks[: len(batch.blocks) - length_hint(pointers)]
