#!/usr/bin/env bash
# Unpack the libipt of newer Debian releases into FOLDER, without installing it.
# The tests of Intel PT run with each of them if LIBIPT_RELEASES names that folder.
set -euo pipefail
mkdir -p "${1:?usage: $0 FOLDER}"
folder=$(realpath "$1")
# shellcheck disable=SC2016 # apt expands it
mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)

for suite in trixie sid; do
  mkdir -p "$folder/$suite/lists/partial"
  cd "$folder/$suite"
  echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $suite main" >sources.list
  apt=(apt-get -qq -o "Dir::Etc::SourceList=$PWD/sources.list" -o Dir::Etc::SourceParts=-
    -o "Dir::State::Lists=$PWD/lists" -o "Dir::Cache=$PWD" -o APT::Sandbox::User=root)
  "${apt[@]}" update
  "${apt[@]}" download libipt2
  dpkg-deb --extract libipt2_*.deb .
  ln -sf usr/lib/*/libipt.so.2 .
done
