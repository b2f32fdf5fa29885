"""Programs built with `memprof flags --fields`, and what memprof finds in them."""

import re
from pathlib import Path

from memprof.analysis.sites.attribution import attribute
from memprof.loading.loader import attach_binaries, attach_types, merge_inputs
from memprof.loading.reading import Reading
from memprof.symbols.binaries import Binaries
from tests.support.cli import memprof
from tests.support.toolchain import INPUTS, call, record, tool

PROGRAMS = Path(__file__).with_name("programs")
ORDERS, SLIM = INPUTS / "fields/orders.parquet", INPUTS / "fields/slim.parquet"


def compiled(folder, sources, *flags, release=22, kind=("--fields",)):
    """The binary. `flags` follow memprof's, as a build system's do."""
    compiler = tool("clang" if str(sources[0]).endswith(".c") else "clang++", release)
    paths = [PROGRAMS / source for source in sources]
    ours = memprof("flags", *kind).text.split()
    if "++" in compiler:
        flags = "-std=c++20", *flags  # strings are then compiled into the program
    call(compiler, "-w", *ours, *paths, *flags, "-o", "program", cwd=folder)
    return folder / "program"


def recorded(folder, sources, *flags, **options):
    """The arguments that name a raw profile, recorded without the probe, and its binary."""
    binary = compiled(folder, sources, *flags, **options)
    return record(binary, folder / "heap.raw"), "-b", binary


def types_by_name(*arguments):
    document = memprof("fields", *arguments, "--json", "-n", 0).json()
    return {each["type"]: each for each in document["types"]}


def fields_by_path(type_):
    return {field["path"]: field for field in type_["fields"] if field["kind"] != "hole"}


def expected_cases(source):
    return dict(re.findall(r"^CASE\((\w+)\) \{  // (.*)", (PROGRAMS / source).read_text(), re.M))


def found_cases(names, profile, _, binary, statements=None):
    """For each function that is named, the answers for its blocks, as the comments write them."""
    libc = call(tool("cc"), "-print-file-name=libc.so.6").decode().strip()  # which names strdup
    binaries = Binaries([binary, libc])
    heap = attach_binaries(merge_inputs(Reading.of([str(profile)])), binaries)
    heap = attach_types(heap, binaries, statements)
    attribution = attribute(heap)
    found = {name: set() for name in names}
    for context, code in enumerate(heap.types.codes):
        answer = heap.types.table[code]
        text = f"{answer.name} {answer.shape} {answer.prefix or ''}".strip() or "untyped"
        for frame in attribution.stacks[context]:
            found.get(attribution.frames[frame].function, set()).add(text)
    return {name: " | ".join(sorted(texts)) for name, texts in found.items()}


def table_of(snapshot):
    return merge_inputs(Reading.of([str(snapshot)])).types.table
