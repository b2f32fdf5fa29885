#!/usr/bin/env bash
# Run the live tests on the releases that Debian lacks, installed from conda-forge with micromamba.
#
#   tests/live/conda-releases.sh FOLDER [PYTEST ARGUMENT ...]
#
# FOLDER keeps the toolchains between runs. pytest and Debian's LLVM 22 must be on PATH.
set -euo pipefail
prefixes=$(realpath "${1:?a folder for the toolchains}")
commands=$(mktemp -d)
trap 'rm -r "$commands"' EXIT
releases=(17 18 20 21 23)

for release in "${releases[@]}"; do
  prefix=$prefixes/llvm-$release
  packages=({clang,clangxx,compiler-rt}="$release")
  if ((release < 23)); then # conda-forge has no llvm-tools 23, so only its clang is tested
    packages+=("llvm-tools=$release")
    ln -s "$prefix/bin/llvm-profdata" "$commands/llvm-profdata-$release"
  fi
  [[ -d $prefix ]] || micromamba create --yes --prefix "$prefix" --channel conda-forge \
    "${packages[@]}"
  # The system's C++ headers: conda-forge's own are too new for the older compilers.
  for driver in clang clang++; do
    printf '#!/bin/bash\nexec %q %s "$@"\n' "$prefix/bin/$driver" \
      "--no-default-config --target=x86_64-linux-gnu --gcc-toolchain=/usr --sysroot=/" \
      >"$commands/$driver-$release"
    chmod +x "$commands/$driver-$release"
  done
done

cd "$(dirname "$0")/../.."
LLVM_RELEASES=$(IFS=, && echo "${releases[*]}")
export PATH=$commands:$PATH LLVM_RELEASES CI=true
pytest tests/live tests/record/test_accesses.py::test_each_clang "${@:2}"
