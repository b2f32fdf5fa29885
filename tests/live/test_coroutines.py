"""clang reads an index before it splits a coroutine, and a profile is recorded after."""

import re

import pytest

from memprof.schemas.releases import NEWEST_TESTED
from tests.llvm.test_clang import DEBUG
from tests.support.cli import memprof
from tests.support.toolchain import build, call, record, tool

SOURCE = """\
#include <coroutine>
#include <unistd.h>
char *volatile sink;
struct Task {
  struct promise_type {
    Task get_return_object() { return {std::coroutine_handle<promise_type>::from_promise(*this)}; }
    std::suspend_never initial_suspend() { return {}; }
    std::suspend_always final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() {}
  };
  std::coroutine_handle<> handle;
};
[[gnu::noinline]] Task fetch()
{
  sink = new char[3000];
  co_await std::suspend_always{};
  sink = new char[50000];
}
int main() {
  fetch().handle.resume();
  usleep(1100000);
}
"""
LIFETIME = "-memprof-ave-lifetime-cold-threshold=1"


def cold_sizes(source, index, release):
    use = (f"-fmemory-profile-use={index}", "-mllvm", LIFETIME, "-S", "-emit-llvm", "-o-")
    ir = call(tool("clang++", release), "-std=c++20", *DEBUG, *use, source).decode()
    cold = re.findall(r'attributes (#\d+) = .*"memprof"="cold"', ir)
    calls = re.findall(r"@_Znam\(i64 noundef (\d+)\) (#\d+)", ir)
    return {int(size) for size, attributes in calls if attributes in cold}


@pytest.mark.since(19)
def test_the_part_after_a_suspension_gets_its_hint(save, tmp_path, compiler):
    source, ours, theirs = save(SOURCE, "task.cpp"), tmp_path / "ours", tmp_path / "theirs"
    binary = build(source, tmp_path / "task", "-std=c++20", release=compiler)
    words = (
        "merge",
        record(binary, tmp_path / "raw"),
        "--profiled-binary",
        binary,
        "--instr",
        "-o",
    )
    memprof(*words, ours)
    call(tool("llvm-profdata", min(compiler, NEWEST_TESTED)), *words, theirs)
    assert cold_sizes(source, ours, compiler) == {3000, 50_000}
    for index in (ours, theirs):
        result = memprof("check", index, "-b", binary, "--cold-lifetime", 1)
        said = " ".join((result.text + result.stderr).split())
        is_hinted = 50_000 in cold_sizes(source, index, compiler)
        assert ("100% of the cold bytes" in said) == is_hinted
        assert ("make it with `memprof merge`" in said) != is_hinted
        assert "GUID" not in memprof("top", index, "-b", binary).stderr
