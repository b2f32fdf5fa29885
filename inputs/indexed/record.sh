#!/usr/bin/env bash
# Build cache.cpp again, and record its runs and LLVM's own indexes of these and the other inputs.
#
#   inputs/indexed/record.sh LLVM17 LLVM20 LLVM21
#
# It needs Debian's clang 22 and llvm 15, 19 and 22, and memprof on PATH. The arguments are
# conda-forge prefixes with the llvm-tools of those releases.
set -euo pipefail
profdata17=$(realpath "${1:?the prefix of LLVM 17}")/bin/llvm-profdata
profdata20=$(realpath "${2:?the prefix of LLVM 20}")/bin/llvm-profdata
profdata21=$(realpath "${3:?the prefix of LLVM 21}")/bin/llvm-profdata
cd "$(dirname "$0")"
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
read -ra flags <<<"-O2 $(memprof flags --compile) -Wl,--build-id -ffile-prefix-map=$PWD=. -Wl,--gc-sections"

clang++-22 "${flags[@]}" -shared -fPIC ledger.cpp -o libledger.so
clang++-22 "${flags[@]}" cache.cpp -L. -lledger -Wl,-rpath,\$ORIGIN -o cache
export MEMPROF_OPTIONS=log_path=stdout
./cache >long1.raw
./cache >long2.raw
./cache brief >brief.raw

# A later build for release, in which a line of the cold caller has moved.
sed 's|// a line in the cold caller|\n|' cache.cpp >"$work/cache.cpp"
clang++-22 -O2 -gmlt -fdebug-info-for-profiling -ffile-prefix-map="$PWD=." \
  -ffile-prefix-map="$work=." "$work/cache.cpp" -L. -lledger -Wl,--allow-shlib-undefined -o moved

# index PROFDATA FOLDER NAME [FLAG ...], of that folder's basic.raw
index() { "$1" merge "../$2/basic.raw" --profiled-binary "../$2/tour" "${@:4}" -o "$3.profdata"; }
index llvm-profdata-15 v1 tour-15
index "$profdata17" v3 tour-17
for version in 0 1 2 3; do
  index llvm-profdata-19 v4 "tour-19-v$version" --memprof-version=$version --memprof-full-schema
done
for version in 2 3 4; do
  llvm-profdata-22 merge long1.raw --profiled-binary cache --memprof-version=$version \
    -o "cache-22-v$version.profdata"
done
"$profdata21" merge extras.yaml --memprof-version=4 -o extras.profdata

printf ':ir\nmain\n7\n1\n3\n' >"$work/counters.proftext"
llvm-profdata-22 merge "$work/counters.proftext" -o counters.profdata
llvm-profdata-22 merge "$work/counters.proftext" long1.raw --profiled-binary cache -o both.profdata

show() { "$1" show --memory "$3.profdata" >"$3.llvm$2.yaml"; }
show "$profdata20" 20 tour-19-v3
show "$profdata21" 21 extras
for name in cache-22-v2 cache-22-v3 cache-22-v4 extras; do show llvm-profdata-22 22 $name; done
