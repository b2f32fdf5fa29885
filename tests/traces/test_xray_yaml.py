"""XRay logs in YAML."""

import pytest

from memprof.traces import xray
from memprof.traces.xray import yaml_log
from tests.support.cli import memprof, refusal
from tests.support.toolchain import call, tool
from tests.traces.xray_recording import BINARY, FIXTURES, MODES, SCENARIOS, llvm_account

LOG = """\
# Written by hand
---
header:
  version: 1
  type: 0
  constant-tsc: true
  nonstop-tsc: true
  cycle-frequency: 1000
records:
  - { type: 0, func-id: 4, cpu: 1, thread: 9, kind: function-enter, tsc: 0x10 }
  - { type: 0, func-id: 5, args: [ 1 ], cpu: 1, kind: function-enter-arg, tsc: 020 }
  - { type: 0, cpu: 1, kind: custom-event, tsc: 17, data: "\\x03" }
  - { type: 0, func-id: 4, cpu: 2, thread: 9, kind: function-tail-exit, tsc: 516 }
  - type: 0
    func-id: 5
    cpu: 1
    kind: function-exit
    tsc: 2016
...
"""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_the_calls(save, encoding, newline):
    calls = xray.load(save(LOG.replace("\n", newline).encode(encoding))).calls()
    assert calls[["function_id", "thread", "duration"]].to_numpy().tolist() == [
        [5, 0, 2.0],
        [4, 9, 0.5],
    ]


def test_equals_llvm_xray(save):
    log = save(LOG)
    assert memprof("xray", "account", log).text == llvm_account(log)


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("scenario", SCENARIOS)
def test_a_converted_log_equals_its_original(save, mode, scenario):
    log = FIXTURES / f"{scenario}-{mode}.xray"
    converted = save(call(tool("llvm-xray", 22), "convert", "-f=yaml", "-y", "-m", BINARY, log))
    table = memprof("xray", "account", converted, "-m", BINARY, "-d").text
    assert table == log.with_suffix(".txt").read_text()


@pytest.mark.parametrize(
    "old, new, cause",
    [
        ("tsc: 516", "tsc: -1", "line 13: `tsc` is not an integer of 64 bits"),
        ("cpu: 2", "cpu: 65536", "line 13: `cpu` is not an integer of 16 bits"),
        ("cpu: 2", "cpu: [2]", "`cpu` is not an integer"),
        ("cpu: 2, thread", "cpu: 2, tread", "line 13: the key `tread` is unknown"),
        ("function-exit", "exit", "line 14: the kind `exit` is unknown"),
        ("  cycle-frequency: 1000\n", "", "`cycle-frequency` is missing"),
        ("records:", "records:\n  - 5", "line 10: a map of type, func-id"),
        (LOG[LOG.index("tsc: 516") :], "", ", line "),
        (LOG[LOG.index("  - {") :], "", "holds no calls"),
        ("...\n", f"...\n{LOG}", "holds 2 YAML documents"),
    ],
    ids=range(10),
)
def test_faults(save, old, new, cause):
    assert cause in refusal("xray", "account", save(LOG.replace(old, new)))


def test_the_limit(save):
    assert "the limit" in refusal("xray", "account", save(LOG.ljust(yaml_log.MAX_YAML_BYTES + 1)))
