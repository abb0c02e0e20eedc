#!/usr/bin/env bash
# Packs a binary that was built for this machine into a release's folder. Usage: archive.sh BINARY FOLDER
set -euo pipefail

binary=$1 release=$2
root=$(dirname "$0")/..
name=$("$binary" --version | tr ' ' -)-$(rustc --print host-tuple)
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT

"$binary" manual "$work/$name"
cp -R "$binary" "$root"/{*.md,LICENSE-*,docs} "$work/$name"
python3 "$root/release/licences.py" "$work/$name/licences"
chmod -R a+rX "$work/$name"
mkdir -p "$release"
tar -C "$work" -czf - "$name" >"$release/$name.tar.gz"
"$root/release/seal.sh" "$release"
echo "$release/$name.tar.gz"
