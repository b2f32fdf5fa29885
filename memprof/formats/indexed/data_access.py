"""Read V4's profile of static data."""

import zlib

from construct import ConstructError

from memprof.formats.indexed.file_bytes import DamagedIndexError, FileBytes, require
from memprof.formats.indexed.profile import DataAccess, SampledData
from memprof.schemas import indexed as schema

MAX_TEXT_BYTES = 256 << 20
_PART = "profile of static data"


def read_data_access(span: FileBytes, offset: int) -> DataAccess:
    head, at = span.parse(schema.DATA_ACCESS_STRINGS, offset, _PART)
    body, _ = span.parse(schema.DATA_ACCESS_RECORDS, at + -len(head.Blob) % schema.ALIGNMENT, _PART)
    count = head.NumSampled + head.NumKnownCold
    strings = _unpack(head.Blob) if count else []
    require(len(strings) == count, f"its {_PART} has a wrong count of names")

    def text(number: int) -> str:
        require(number < head.NumSampled, f"its {_PART} uses a name that is not there")
        return strings[number]

    sampled = tuple(
        SampledData(
            record.SymbolID if record.IsStringLiteral else text(record.SymbolID),
            record.AccessCount,
            tuple((text(place.FileName), place.Line) for place in record.Locations),
        )
        for record in body.Records
    )
    return DataAccess(sampled, tuple(strings[head.NumSampled :]), tuple(body.KnownColdHashes))


def _unpack(packed: bytes) -> list[str]:
    try:
        blob = schema.STRING_BLOB.parse(packed)
        text = blob.Data
        if blob.PackedSize:
            text = zlib.decompressobj().decompress(text, MAX_TEXT_BYTES)
    except (ConstructError, zlib.error) as error:
        raise DamagedIndexError(f"the names in its {_PART} cannot be unpacked") from error
    require(len(text) == blob.PlainSize, f"the names in its {_PART} have the wrong size")
    return [name.decode("utf-8", "surrogateescape") for name in text.split(schema.STRING_SEPARATOR)]
