#!/bin/bash
# Record service.c by hand: the recorder's own file of a plain build, and of a `--fields` build.
# They prove that version 2 of that file still opens, and they are the fuzzer's samples.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
work=/srv/service # the file holds the paths of its modules; you must be able to make this
mkdir "$work"
trap 'rm -rf "$work"' EXIT
cd "$work"
cp "$here/../probe/service.c" .

memprof probe -o probe.so
gcc -O1 -g -ffile-prefix-map="$work"=. service.c -o plain
clang-22 -O1 $(memprof flags --fields) -ffile-prefix-map="$work"=. service.c -o fields
for build in plain fields; do
  LD_PRELOAD=$work/probe.so MEMPROF_OPTIONS=log_path=heap-$build ./$build
  xz -c heap-$build.*.probe >"$here/$build.probe.xz"
done
