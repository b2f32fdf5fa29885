"""The C structs of the recording file, and their declarations in the schema, are the same."""

import re

from memprof.record.recorder.build import COMPILE_FLAGS, SOURCES
from memprof.schemas import recording as schema
from memprof.schemas import resident
from memprof.schemas.dtypes import dtype_of
from tests.support.toolchain import call, tool

BIT_FIELDS = {"time_and_context"}


def test_the_structs_and_numbers_match(tmp_path):
    facts = [f"{item.name} == {item.value}" for item in (*schema.Flag, *schema.Kind)]
    facts += [f"{kind.upper()} == {number}" for number, kind in enumerate(schema.ENDING_KINDS)]
    facts += [f"FILE_VERSION == {schema.VERSION}", f"CONTEXT_BITS == {schema.CONTEXT_BITS}"]
    facts += [f"MOST_FRAMES == {schema.MOST_FRAMES}"]
    facts += [
        f"PART_COUNT == {resident.PART_COUNT}",
        f"BY_RECORDER == {resident.MAPPED_BY_RECORDER}",
    ]
    for name, layout in (schema.STRUCTS | resident.STRUCTS).items():
        facts.append(f"sizeof(struct {name}) == {layout.sizeof()}")
        for field, (dtype, offset) in dtype_of(layout).fields.items():
            if field not in BIT_FIELDS:
                facts.append(f"offsetof(struct {name}, {field}) == {offset}")
                facts.append(f"sizeof(((struct {name} *)0)->{field}) == {dtype.itemsize}")
    source = tmp_path / "facts.c"
    lines = [f'_Static_assert({fact}, "{fact}");' for fact in facts]
    includes = [
        f'#include "{name}.h"'
        for name in ("file/options", "file/records", "resident/mappings", "resident/survey")
    ]
    source.write_text("\n".join([*includes, *lines]))
    call(tool("gcc"), *COMPILE_FLAGS, "-fsyntax-only", f"-I{SOURCES}", source)


def test_the_placeholders_text_matches():
    (text,) = re.findall(
        r'placeholder\[\] = "(.*)\\n"', (SOURCES / "file/file_names.c").read_text()
    )
    assert f"{text}\n".encode() == schema.PLACEHOLDER
