"""From a log's bytes to its records: the header picks the reader."""

from memprof.base.arrays.records import Data
from memprof.errors import MemprofError
from memprof.schemas import xray as schema
from memprof.schemas.elf import MAGIC as ELF_MAGIC
from memprof.traces.xray.basic import read_basic
from memprof.traces.xray.fdr import read_fdr
from memprof.traces.xray.records import Records, cut_short
from memprof.traces.xray.yaml_log import is_yaml_log, read_yaml_log

_READERS = {schema.BASIC: read_basic, schema.FDR: read_fdr}
_PLAUSIBLE_VERSIONS = range(1, 256)
_GIVE_THE_LOG = "give the file that the program wrote, by default xray-log.PROGRAM.*"


def parse_log(name: str, data: Data) -> tuple[Records, int]:
    """The entries and exits of a log, and its ticks per second."""
    if not len(data):
        raise MemprofError("the file is empty", path=name, remedy=_GIVE_THE_LOG)
    records, frequency = _read_any_form(name, data)
    if not len(records):
        raise MemprofError(
            "the log holds no calls",
            path=name,
            remedy="XRay drops short calls unless it is given func_duration_threshold_us=0, and a "
            "killed program loses its buffers",
        )
    return records, frequency


def _read_any_form(name: str, data: Data) -> tuple[Records, int]:
    size = schema.HEADER.sizeof()
    start = bytes(data[:size])
    header = schema.HEADER.parse(start.ljust(size, b"\0"))
    if header.Type not in _READERS or header.Version not in _PLAUSIBLE_VERSIONS:
        if not start.startswith(ELF_MAGIC) and is_yaml_log(data):
            return read_yaml_log(name, data)
        raise MemprofError(_what_it_is(start), path=name, remedy=_GIVE_THE_LOG)
    if len(start) < size:
        raise cut_short(name, len(data), f"its header has {len(start)} of {size} bytes")
    _check_version(name, header.Type, header.Version)
    return _READERS[header.Type](name, data), header.CycleFrequency


def _what_it_is(start: bytes) -> str:
    if start.startswith(ELF_MAGIC):
        return "this is a binary, which belongs after --instr_map, not an XRay log"
    if start.startswith(b"---"):
        return "this is YAML, but not an XRay log; a map belongs after --instr_map"
    swapped = schema.HEADER.parse((start[1::-1] + start[3:1:-1]).ljust(schema.HEADER.sizeof()))
    if swapped.Version in schema.VERSIONS.get(swapped.Type, ()):
        return "this looks like a big-endian XRay log, and memprof reads only little-endian ones"
    return "not an XRay log"


def _check_version(name: str, mode: int, version: int) -> None:
    known = schema.VERSIONS[mode]
    if version > known[-1]:
        problem, remedy = f"newer than this memprof reads (up to {known[-1]})", "upgrade memprof"
    elif version < known[0]:
        problem = f"older than memprof reads (from {known[0]})"
        remedy = "record it with clang 14 or later"
    else:
        return
    cause = f"{schema.MODE_NAMES[mode]} log version {version} is {problem}"
    raise MemprofError(cause, path=name, remedy=remedy)
