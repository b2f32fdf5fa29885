#!/usr/bin/env bash
# Build the programs of src/ again, and record their profiles and LLVM's output for them.
#
#   inputs/record.sh LLVM17
#
# It needs Debian's clang and llvm 15, 16, 19 and 22, lld-22, and memprof on PATH. Debian has no
# release that writes raw v3, so LLVM17 is a conda-forge prefix with clang, clangxx, compiler-rt
# and llvm-tools 17.
set -euo pipefail
llvm17=$(realpath "${1:?the prefix of LLVM 17}")
cd "$(dirname "$0")"
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
# These are files of LLVM's runtime, which is linked unless the link flags replace it.
read -ra flags <<<"-O1 $(memprof flags --compile) -Wl,--build-id -ffile-prefix-map=$PWD=. -Wl,--gc-sections"
histogram=(-mllvm -memprof-histogram -mllvm -memprof-use-callbacks)

record() { MEMPROF_OPTIONS=log_path=stdout "${@:2}" >"$1"; }

# The runtime's assertions hold the folder that it was built in. Blank that out.
scrub() {
  perl -0777 -pi -e 's{/[\w./+-]*/(?=compiler-rt/lib/)}{"./" x (length($&) / 2) . "/" x (length($&) % 2)}ge' "$1"
}

# tour FOLDER "RELEASE:PROFDATA ..." "SCENE ..." COMPILER [FLAG ...]
tour() {
  mkdir -p "$1"
  "${@:4}" "${flags[@]}" src/tour.cpp -o "$1/tour"
  scrub "$1/tour"
  for scene in $3; do
    record "$1/$scene.raw" "$1/tour" "$scene"
    for reader in $2; do
      # llvm-profdata crashes on two dumps with histograms.
      [[ $scene != basic && ${*:4} == *histogram* ]] ||
        "${reader#*:}" show --memory "$1/$scene.raw" --profiled-binary "$1/tour" \
          >"$1/$scene.llvm${reader%%:*}.yaml"
    done
  done
}

# conda-forge's runtime carries 4 MB of its own DWARF; link a copy without it.
cp -rL "$("$llvm17/bin/clang" -print-resource-dir)" "$work/resources"
for archive in "$work"/resources/lib/linux/libclang_rt.memprof*.a; do
  llvm-objcopy-22 --strip-debug "$archive"
done

tour v1 15:llvm-profdata-15 "basic dumps" clang++-15 -no-pie
tour v2 16:llvm-profdata-16 "basic dumps" clang++-16 -no-pie
tour v3 "17:$llvm17/bin/llvm-profdata 22:llvm-profdata-22" "basic dumps" "$llvm17/bin/clang++" \
  --no-default-config --target=x86_64-linux-gnu --gcc-toolchain=/usr --sysroot=/ \
  -resource-dir "$work/resources"
tour v4 19:llvm-profdata-19 "basic dumps" clang++-19 "${histogram[@]}"
tour v5 22:llvm-profdata-22 "basic dumps fork" clang++-22 -fuse-ld=lld
tour v5-histogram 22:llvm-profdata-22 basic clang++-22 "${histogram[@]}"

# shop FOLDER [FLAG ...], from the sources in ./src
shop() {
  clang-22 "${flags[@]}" -shared -fPIC src/store.c -o "$1/libstore.so"
  clang-22 "${flags[@]}" -shared -fPIC src/plugin.c -o "$1/plugin.so"
  clang++-22 "${flags[@]}" "${@:2}" src/shop.cpp -L"$1" -lstore -Wl,-rpath,\$ORIGIN -o "$1/shop"
  scrub "$1/shop"
}

mkdir -p shop/runs
shop shop
for run in 1 2 3; do record "shop/runs/run$run.raw" shop/shop shop/plugin.so wait; done
memprof merge shop/runs -b shop --format snapshot -o shop/base.parquet
memprof merge shop/runs -o shop/merged.raw

# The next build: made in another folder, with every line moved, and one planted regression.
mkdir "$work/src" "$work/next"
for source in shop.cpp store.c plugin.c; do
  (printf '\n\n\n' && cat "src/$source") >"$work/src/$source"
done
(
  cd "$work"
  flags+=("-ffile-prefix-map=$work=./next")
  shop next -DREGRESSION
  record next.raw next/shop next/plugin.so wait
)
memprof merge "$work/next.raw" -b "$work/next" --format snapshot -o shop/next.parquet
