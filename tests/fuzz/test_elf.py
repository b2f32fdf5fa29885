from memprof.schemas.elf import DT_NEEDED
from memprof.symbols.demangle import demangle
from memprof.symbols.elf.file import ElfFile
from memprof.symbols.elf.symtab import symbol_names
from memprof.symbols.find.debugfiles import find_debug_file
from tests.support.fuzz import fuzz
from tests.symbols.builds import FIXTURES
from tests.symbols.surgery import section_extents, section_table

SAMPLES = ("gmlt", "dwarf4", "lto", "zlib", "zstd", "zdebug", "stripped", "stripped.debug")


def test_damaged_elf(tmp_path):
    def regions(data):
        return [(0, 64), (64, 600), *[section_table(data)] * 12, *section_extents(data).values()]

    def parse(data):
        (tmp_path / "app").write_bytes(data)
        with ElfFile(tmp_path / "app") as elf:
            for name in symbol_names(elf, [*range(0, 0x2000, 16), 0x400400, 2**64 - 1]):
                demangle(name)
            find_debug_file(elf, [str(FIXTURES)])
            for name in (".debug_info", ".debug_line", ".debug_str", ".text"):
                elf.section(name)
            elf.dynamic_strings(DT_NEEDED)
            for segment in elf.segments:
                elf.read(segment.offset, segment.file_size)

    fuzz([(FIXTURES / name).read_bytes() for name in SAMPLES], parse, regions)
