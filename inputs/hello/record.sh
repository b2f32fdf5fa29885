#!/usr/bin/env bash
# Build hello.c, and record its profile and LLVM's output for it. Needs clang and llvm 22.
set -euo pipefail
cd "$(dirname "$0")"
clang-22 -O1 -fmemory-profile -gmlt -fdebug-info-for-profiling -fno-omit-frame-pointer \
  -ffile-prefix-map="$PWD"=. -Wl,--build-id,--gc-sections hello.c -o hello
objcopy --strip-all --keep-section=".debug_*" hello
# The runtime's assertions hold the folder that it was built in. Blank that out.
perl -0777 -pi -e 's{/[\w./+-]*/(?=compiler-rt/lib/)}{"./" x (length($&) / 2) . "/" x (length($&) % 2)}ge' hello
MEMPROF_OPTIONS=log_path=stdout ./hello >hello.raw
llvm-profdata-22 show --memory hello.raw --profiled-binary hello >hello.llvm22.yaml
