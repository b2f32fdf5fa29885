"""Read and write V4's profile of static data."""

import zlib

from construct import ConstructError

from memprof.formats.indexed.file_bytes import DamagedIndexError, FileBytes, require
from memprof.formats.indexed.profile import DataAccess, SampledData
from memprof.schemas import indexed as schema

MAX_TEXT_BYTES = 256 << 20
_PART = "profile of static data"


def read_data_access(span: FileBytes, offset: int) -> DataAccess:
    """Decode the data access profile that starts at an offset."""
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


def build_data_access(data: DataAccess) -> bytes:
    """Return the bytes of a data access profile."""
    numbers: dict[str, int] = {}

    def number(text: str) -> int:
        return numbers.setdefault(text, len(numbers))

    records = [
        {
            "SymbolID": number(symbol) if isinstance(symbol, str) else symbol,
            "IsStringLiteral": not isinstance(symbol, str),
            "AccessCount": access_count,
            "Locations": [{"FileName": number(file), "Line": line} for file, line in locations],
        }
        for symbol, access_count, locations in data.sampled
    ]
    names = [name.encode("utf-8", "surrogateescape") for name in (*numbers, *data.cold_symbols)]
    if any(schema.STRING_SEPARATOR in name for name in names):
        raise OverflowError(f"a name in its {_PART} holds the byte that separates them")
    text = schema.STRING_SEPARATOR.join(names)
    blob = schema.STRING_BLOB.build({"PlainSize": len(text), "PackedSize": 0, "Data": text})
    head = {"NumSampled": len(numbers), "NumKnownCold": len(data.cold_symbols), "Blob": blob}
    return b"".join(
        [
            schema.DATA_ACCESS_STRINGS.build(head),
            bytes(-len(blob) % schema.ALIGNMENT),
            schema.DATA_ACCESS_RECORDS.build(
                {"KnownColdHashes": data.cold_hashes, "Records": records}
            ),
        ]
    )
