#!/usr/bin/env bash
# Gives a release's folder the install script, and the checksums of all that it holds. Usage: seal.sh FOLDER
set -euo pipefail

cp "$(dirname "$0")/install.sh" "$1"
cd "$1"
rm -f SHA256SUMS
files=(*)
if command -v sha256sum >/dev/null; then sha256sum "${files[@]}"; else shasum -a 256 "${files[@]}"; fi >SHA256SUMS
