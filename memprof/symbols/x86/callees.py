"""Name the function that a call instruction reaches."""

from memprof.base.arrays.records import read_table, text_at
from memprof.schemas import elf as schema
from memprof.symbols.elf.file import ElfFile
from memprof.symbols.elf.symtab import read_symbols, symbol_names
from memprof.symbols.x86.machine_code import MachineCode, address_parts, number_of

_DIRECT_CALL_BYTES, _GOT_CALL_BYTES = 5, 6


class Callees:
    """Names the functions that calls reach: directly, through the PLT or through the GOT."""

    def __init__(self, elf: ElfFile, dwarf: ElfFile) -> None:
        self.code, self._dwarf = MachineCode.of(elf), dwarf
        self._imports = _imported_names(elf)

    def at_targets(self, targets: list[int]) -> dict[int, str]:
        """Return the name of the function or PLT entry at each address; "" if there is none."""
        names = zip(targets, symbol_names(self._dwarf, targets), strict=True)
        return {target: name or self.through_got(target) for target, name in names}

    def target_before(self, return_address: int) -> int | None:
        """Return the target of the direct call that returns to this address, if there is one."""
        call = self.code.at(return_address - _DIRECT_CALL_BYTES)
        target = number_of(call.operands[0]) if call and call.mnemonic == "call" else None
        return target if target and 0 < target < 2**63 else None

    def import_before(self, return_address: int) -> str:
        """Return the imported function whose call returns to this address, or ""."""
        return self.through_got(
            self.target_before(return_address) or return_address - _GOT_CALL_BYTES
        )

    def through_got(self, address: int) -> str:
        """Return the symbol whose GOT slot the jump or call at this address uses, or ""."""
        branch = self.code.at(address)
        if branch and branch.mnemonic == "endbr64":
            branch = self.code.at(branch.following)
        if not branch or branch.operation not in ("jmp", "call"):
            return ""
        base, _, distance = address_parts(branch.operands[0])
        return self._imports.get(branch.following + distance, "") if base == "rip" else ""


def _imported_names(elf: ElfFile) -> dict[int, str]:
    """Return the symbol that the dynamic loader puts in each GOT slot."""
    with elf.reading("relocations"):
        symbols, strings = read_symbols(elf, ".dynsym")
        names: dict[int, int] = {}
        for section in (".rela.dyn", ".rela.plt"):
            rows = read_table(schema.RELOCATION, elf.section(section) or b"")
            rows = rows[(rows["r_sym"] > 0) & (rows["r_sym"] < len(symbols))]
            offsets = symbols["st_name"][rows["r_sym"]].tolist()
            names.update(zip(rows["r_offset"].tolist(), offsets, strict=True))
        return {slot: text_at(strings, offset) for slot, offset in names.items()}
