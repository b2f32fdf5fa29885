"""64-bit little-endian ELF, in the field names of the System V ABI."""

from construct import Bytes, Int8ul, Int16ul, Int32ul, Int64sl, Int64ub, Int64ul, Padding, Struct

MAGIC = b"\x7fELF"
ELFCLASS32, ELFCLASS64 = 1, 2
ELFDATA2LSB, ELFDATA2MSB = 1, 2
ET_EXEC, ET_DYN = 2, 3

PT_LOAD, PT_DYNAMIC, PT_INTERP, PT_NOTE = 1, 2, 3, 4
PF_X = 1
PN_XNUM = 0xFFFF

SHT_NULL, SHT_NOTE, SHT_NOBITS = 0, 7, 8
SHF_EXECINSTR, SHF_COMPRESSED = 0x4, 0x800
SHN_UNDEF, SHN_XINDEX = 0, 0xFFFF
ELFCOMPRESS_ZLIB, ELFCOMPRESS_ZSTD = 1, 2

STT_FUNC, STT_GNU_IFUNC = 2, 10
STB_LOCAL = 0

DT_NEEDED, DT_STRTAB, DT_SONAME, DT_RPATH, DT_RUNPATH = 1, 5, 14, 15, 29
DT_FLAGS_1 = 0x6FFFFFFB
DF_1_PIE = 0x08000000

NT_GNU_BUILD_ID = 3
GNU_NOTE_NAME = b"GNU\0"

HEADER = Struct(
    "ei_magic" / Bytes(4),
    "ei_class" / Int8ul,
    "ei_data" / Int8ul,
    Padding(10),
    "e_type" / Int16ul,
    "e_machine" / Int16ul,
    "e_version" / Int32ul,
    "e_entry" / Int64ul,
    "e_phoff" / Int64ul,
    "e_shoff" / Int64ul,
    "e_flags" / Int32ul,
    "e_ehsize" / Int16ul,
    "e_phentsize" / Int16ul,
    "e_phnum" / Int16ul,
    "e_shentsize" / Int16ul,
    "e_shnum" / Int16ul,
    "e_shstrndx" / Int16ul,
)

PROGRAM_HEADER = Struct(
    "p_type" / Int32ul,
    "p_flags" / Int32ul,
    "p_offset" / Int64ul,
    "p_vaddr" / Int64ul,
    "p_paddr" / Int64ul,
    "p_filesz" / Int64ul,
    "p_memsz" / Int64ul,
    "p_align" / Int64ul,
)

SECTION_HEADER = Struct(
    "sh_name" / Int32ul,
    "sh_type" / Int32ul,
    "sh_flags" / Int64ul,
    "sh_addr" / Int64ul,
    "sh_offset" / Int64ul,
    "sh_size" / Int64ul,
    "sh_link" / Int32ul,
    "sh_info" / Int32ul,
    "sh_addralign" / Int64ul,
    "sh_entsize" / Int64ul,
)

SYMBOL = Struct(
    "st_name" / Int32ul,
    "st_info" / Int8ul,
    "st_other" / Int8ul,
    "st_shndx" / Int16ul,
    "st_value" / Int64ul,
    "st_size" / Int64ul,
)

RELOCATION = Struct(
    "r_offset" / Int64ul, "r_type" / Int32ul, "r_sym" / Int32ul, "r_addend" / Int64sl
)

DYNAMIC_ENTRY = Struct("d_tag" / Int64sl, "d_val" / Int64ul)

NOTE_HEADER = Struct("n_namesz" / Int32ul, "n_descsz" / Int32ul, "n_type" / Int32ul)

COMPRESSION_HEADER = Struct(
    "ch_type" / Int32ul, Padding(4), "ch_size" / Int64ul, "ch_addralign" / Int64ul
)

# The older GNU form of compression, in sections named .zdebug_*.
ZDEBUG_MAGIC = b"ZLIB"
ZDEBUG_HEADER = Struct("magic" / Bytes(4), "size" / Int64ub)
