#!/bin/bash
# Record service.c with the probe: a raw file with its side file, and a snapshot with names.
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
