#!/bin/bash
# Records the baselines of catalog.c. The `memprof` on PATH must be one that writes snapshot version
# 2 through LLVM's runtime: they prove that such a baseline still gates today's runs.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
mkdir /tmp/catalog # a snapshot holds the paths of its modules
trap 'rm -r /tmp/catalog' EXIT
cd /tmp/catalog
cp "$here/catalog.c" .
export XDG_CACHE_HOME=$PWD

gcc -O1 -g -ffile-prefix-map="$PWD"=. catalog.c -o catalog -pthread
memprof run --preload -o "$here/preloaded.parquet" -- ./catalog >/dev/null
read -ra flags <<<"$(memprof flags)"
clang-22 -O1 "${flags[@]}" -ffile-prefix-map="$PWD"=. catalog.c -o catalog -pthread
memprof run -o "$here/instrumented.parquet" -- ./catalog >/dev/null
