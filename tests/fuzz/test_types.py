import json
from contextlib import suppress
from dataclasses import replace

import pytest

from memprof.analysis.fields import field_table, type_reports, type_table
from memprof.analysis.sites.attribution import attribute
from memprof.loading.loader import attach_binaries, merge_inputs
from memprof.loading.reading import Reading
from memprof.model.types import ContextTypes, decode_table, encode_table
from memprof.symbols.binaries import Binaries
from memprof.symbols.types import type_contexts
from tests.analysis.fields.builds import ORDERS, recorded
from tests.support.fuzz import fuzz
from tests.symbols.surgery import section_extents

_SECTIONS = ("info", "info", "info", "abbrev", "loclists", "loc", "types", "str_offsets", "addr")


def type_sections(data):
    extents = section_extents(data)
    return [extents[name] for part in _SECTIONS if (name := f".debug_{part}") in extents]


def tabulate(heap, types):
    reports = type_reports(attribute(replace(heap, types=types)))
    type_table(reports).records()
    field_table(reports).records()


@pytest.mark.parametrize(
    ("source", "flags"),
    [("sites.c", "-O2"), ("layouts.cpp", "-O1 -gdwarf-4 -fdebug-types-section")],
)
def test_damaged_types(tmp_path, source, flags):
    """Whatever is read from them must also be fit for a snapshot."""
    profile, _, binary = recorded(tmp_path, [source], *flags.split())
    heap = attach_binaries(merge_inputs(Reading.of([str(profile)])), Binaries([binary]))

    def parse(data):
        binary.unlink()
        binary.write_bytes(data)
        types = type_contexts(heap, Binaries([binary]))
        assert decode_table(json.loads(json.dumps(encode_table(types.table)))) == types.table
        tabulate(heap, types)

    fuzz([binary.read_bytes()], parse, type_sections, examples=40)


def test_damaged_table_of_types():
    heap = merge_inputs(Reading.of([str(ORDERS)]))
    sound = encode_table(heap.types.table)
    numbers = [0, 1, 3, 7, 8, 9, 64, 4096, 2**40]

    def parse(data):
        """Bytes of JSON would seldom parse, so the damage chooses which numbers change."""
        choices = iter(data)

        def changed(text):
            choice = next(choices, 0)
            return numbers[choice % len(numbers)] if choice else int(text)

        table = ()
        with suppress(ValueError):
            table = decode_table(json.loads(json.dumps(sound), parse_int=changed))
        if table:
            tabulate(heap, ContextTypes(heap.types.codes, table))

    fuzz([bytes(256)], parse)
