#!/usr/bin/env bash
# Makes sure of a Rust toolchain with the wasm target, and of `just`, then runs the recipe it is given.
set -euo pipefail

root=$(cd "$(dirname "$0")" && pwd)
export MEMORANDUM_BUILD_DIR=${MEMORANDUM_BUILD_DIR:-${XDG_CACHE_HOME:-$HOME/.cache}/memorandum-build}
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$MEMORANDUM_BUILD_DIR/target}
target=wasm32-unknown-unknown
conda_rust=1.96.0
toolchain=$MEMORANDUM_BUILD_DIR/toolchain

has_target() {
  [ -d "$(rustc --print target-libdir --target $target 2>/dev/null)" ]
}

if ! has_target; then
  conda=$(command -v micromamba || command -v conda || true)
  if [ -n "$conda" ] && [ ! -e "$toolchain/.complete" ]; then
    echo "x: installing Rust $conda_rust from conda-forge into $toolchain" >&2
    rm -rf "$toolchain"
    "$conda" create --yes --quiet --prefix "$toolchain" --override-channels --channel conda-forge \
      "rust=$conda_rust" "rust-std-$target=$conda_rust" just >&2
    touch "$toolchain/.complete"
  fi
  if [ -e "$toolchain/.complete" ]; then
    PATH=$toolchain/bin:$PATH
  elif command -v rustup >/dev/null; then
    rustup target add $target >&2
  fi
fi
if ! has_target; then
  echo "x: install Rust 1.95 or later with the $target target: see https://rustup.rs" >&2
  exit 1
fi

PATH=$MEMORANDUM_BUILD_DIR/tools/bin:$PATH
command -v just >/dev/null || cargo install --locked --root "$MEMORANDUM_BUILD_DIR/tools" just >&2
exec just --justfile "$root/justfile" "$@"
