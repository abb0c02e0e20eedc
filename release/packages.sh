#!/usr/bin/env bash
# Puts what `./x package` has built for every platform into a release's folder. Usage: packages.sh FOLDER
set -euo pipefail

release=$1
root=$(dirname "$0")/..
name=$("$root/dist/memorandum" --version | tr ' ' -)-components
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT

cp -R "$root/dist/component" "$work/$name"
cp -R "$root"/{LICENSE-*,wit,dist/licences} "$work/$name"
mkdir -p "$release"
tar -C "$work" -czf - "$name" >"$release/$name.tar.gz"
cp "$root"/dist/python/*.whl "$release"
npm pack --silent --pack-destination "$release" "$root/host/js"
"$root/release/seal.sh" "$release"
