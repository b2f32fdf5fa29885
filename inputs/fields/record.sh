#!/bin/bash
# Record orders.cpp as it is and with the advice followed: snapshots with types and histograms.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
work=/tmp/orders # a snapshot holds the paths of its modules
mkdir "$work"
trap 'rm -rf "$work"' EXIT
cd "$work"
cp "$here/orders.cpp" .

record() {
  clang++-22 -O2 $(memprof flags --fields) -ffile-prefix-map="$work"=. "${@:2}" orders.cpp -o orders
  XDG_CACHE_HOME=$work/cache memprof run -o "$here/$1" -- ./orders
}
record orders.parquet
record slim.parquet -DSLIM
