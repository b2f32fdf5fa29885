#!/bin/bash
# How these files were made: a raw file with a side file of version 1, and a snapshot of version 2.
# They prove that such files still open, so run this only with a memprof that writes those versions.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
work=/srv/service # a side file holds the paths of its modules; you must be able to make this
mkdir "$work"
trap 'rm -rf "$work"' EXIT
cd "$work"
cp "$here/service.c" .

clang-22 -O1 $(memprof flags) -ffile-prefix-map="$work"=. service.c -o service
memprof probe -o probe.so
LD_PRELOAD=$work/probe.so \
  MEMPROF_OPTIONS=log_path=heap:malloc_context_size=255:fast_unwind_on_malloc=0 ./service
mv heap.*.probe "$here/service.raw.probe"
mv heap.* "$here/service.raw"
MEMPROF_SYSROOT=$work/none memprof merge "$here/service.raw" -b service -o "$here/service.parquet"
