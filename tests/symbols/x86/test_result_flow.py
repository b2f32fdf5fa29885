"""What machine code does with the pointer in rax."""

import random

import pytest

from memprof.model.frames import BlockUse
from memprof.symbols.x86.machine_code import MachineCode
from memprof.symbols.x86.result_flow import follow_result

USED, LENT = BlockUse.USED, BlockUse.LENT
# The code, whether it returns the block, and what else it does with it.
CASES = {
    "ret": ("c3", True, []),
    "xor eax, eax; ret": ("31c0 c3", False, []),
    "mov [rax], rcx; ret": ("488908 c3", True, [USED]),
    "mov [rax], rcx; add rax, 8; ret": ("488908 4883c008 c3", True, []),
    "mov [rax + 8], rcx; add rax, 8; ret": ("48894808 4883c008 c3", True, [USED]),
    "mov [rbx], rax; xor eax, eax; ret": ("488903 31c0 c3", False, [USED]),
    "mov [rbx], rax; ret": ("488903 c3", True, [LENT]),
    "through [rbp - 8] to rcx; mov [rcx], dl": ("488945f8 488b4df8 8811 c3", True, [USED]),
    "test rax, rax; jne out; mov [rax], cl; out: ret": ("4885c0 7502 8808 c3", True, []),
    "mov rdi, rax; mov rbx, rax; call; return rbx": ("4889c7 4889c3 ffd5 4889d8 c3", True, [LENT]),
    "the same, adding up its result": ("4889c7 4889c3 ffd5 4901c6 4889d8 c3", True, []),
    "the same, after a jump": ("4889c7 4889c3 ffd5 eb01 c3 4901c6 4889d8 c3", True, []),
    "lea rcx, [rax + 71]; and rcx, -64; mov [rcx - 8], rax; return rcx": (
        "488d4847 4883e1c0 488941f8 4889c8 c3",
        True,
        [],
    ),
    "jc far; ret; far: more than can be followed": ("7201 c3" + "90" * 999, True, [LENT]),
    "an endless loop": ("ebfe", False, []),
}


def follow(code):
    return follow_result(MachineCode(lambda at, size: code[at : at + size] if at >= 0 else b""), 0)


@pytest.mark.parametrize("case", CASES)
def test_flows(case):
    code, is_returned, uses = CASES[case]
    flow = follow(bytes.fromhex(code))
    assert (flow.is_returned, [use for _, use in flow.uses]) == (is_returned, uses)


def test_any_bytes_are_followed_to_an_end():
    generator = random.Random(1)
    flows = [follow(generator.randbytes(200)) for _ in range(2000)]
    assert all(0 <= address < 200 for flow in flows for address, _ in flow.uses)
    assert any(flow.uses for flow in flows)
