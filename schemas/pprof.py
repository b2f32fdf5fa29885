"""The field numbers of pprof's profile.proto, for the messages and fields that memprof writes.

Text is an index into `string_table`, whose first entry is empty. An id is never 0.
"""

VARINT, LENGTH_DELIMITED = 0, 2  # protobuf's wire types

PROFILE = {
    "sample_type": 1,
    "sample": 2,
    "mapping": 3,
    "location": 4,
    "function": 5,
    "string_table": 6,
    "comment": 13,
    "default_sample_type": 14,
}
VALUE_TYPE = {"type": 1, "unit": 2}
SAMPLE = {"location_id": 1, "value": 2, "label": 3}  # locations are leaf first
LABEL = {"key": 1, "str": 2}
MAPPING = {
    "id": 1,
    "memory_start": 2,
    "memory_limit": 3,
    "file_offset": 4,
    "filename": 5,
    "build_id": 6,
    "has_functions": 7,
    "has_filenames": 8,
    "has_line_numbers": 9,
    "has_inline_frames": 10,
}
LOCATION = {"id": 1, "mapping_id": 2, "address": 3, "line": 4}  # all lines but the last are inlined
LINE = {"function_id": 1, "line": 2, "column": 3}
FUNCTION = {"id": 1, "name": 2, "system_name": 3, "filename": 4, "start_line": 5}
