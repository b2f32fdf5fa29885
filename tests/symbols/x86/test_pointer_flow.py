"""Where machine code keeps the pointer in rax."""

from memprof.symbols.x86.machine_code import MachineCode
from memprof.symbols.x86.pointer_flow import follow


def flow_of(text):
    code = bytes.fromhex(text)
    return follow(MachineCode(lambda at, size: code[at : at + size]), 0, [(0, len(code))])


def test_copies_are_named_as_dwarf_names_them():
    flow = flow_of("488945f8 488d5810 31c0 c3")  # mov [rbp - 8], rax; lea rbx, [rax + 16]; xor; ret
    assert flow.copies[10] == {("rbp", -8): 0, "rbx": 16} and not flow.returned


def test_rbp_may_point_to_a_struct():
    assert flow_of("48894508 c3").stores == [(0, ("rbp", 8), 0)]  # mov [rbp + 8], rax; ret


def test_a_pointer_moved_by_an_unknown_amount_is_lost():
    assert flow_of("4883c008 c3").returned == {8}  # add rax, 8; ret
    assert flow_of("4801c8 c3").returned == set()  # add rax, rcx; ret
