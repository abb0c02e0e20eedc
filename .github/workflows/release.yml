# A tag such as v1.1.0 makes a draft release. A run by hand builds and tries the same files, and publishes nothing.
name: Release

on:
  push:
    tags: ["v[0-9]*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

env:
  RUSTUP_TOOLCHAIN: 1.96.0
  # Windows does not come with the C runtime's DLL, and gives the main thread an eighth of Linux's stack.
  CARGO_TARGET_X86_64_PC_WINDOWS_MSVC_RUSTFLAGS: -Ctarget-feature=+crt-static -Clink-arg=/STACK:8388608

jobs:
  archive:
    strategy:
      fail-fast: false
      matrix:
        include:
          # Built in Debian 12, the binary also runs where the C library is older than the runner's.
          - { runner: ubuntu-24.04, container: "rust:1.96.0-bookworm" }
          - { runner: ubuntu-24.04-arm, container: "rust:1.96.0-bookworm" }
          - { runner: macos-15 }
          - { runner: macos-15-intel }
          - { runner: windows-2025, ending: .exe }
    runs-on: ${{ matrix.runner }}
    container: ${{ matrix.container }}
    timeout-minutes: 90
    env:
      BINARY: target/release/memorandum${{ matrix.ending }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        if: runner.os != 'Linux'
        with:
          python-version: "3.12"
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --target wasm32-unknown-unknown --no-self-update
      - run: cargo build --release --locked -p memorandum
      - name: Check that the tag is the version
        if: github.ref_type == 'tag'
        run: test "$("$BINARY" --version)" = "memorandum ${GITHUB_REF_NAME#v}"
      - run: release/archive.sh "$BINARY" dist/release
      - run: release/try-archive.sh dist/release
      - uses: actions/upload-artifact@v5
        with:
          name: ${{ matrix.runner }}
          path: dist/release/memorandum*
          if-no-files-found: error

  packages:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v6
        with:
          node-version: 24
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --target wasm32-unknown-unknown --no-self-update
      - run: ./x dist-packages
      - run: release/try-packages.sh dist/release
      - uses: actions/upload-artifact@v5
        with:
          name: packages
          path: dist/release/memorandum*
          if-no-files-found: error

  draft:
    if: github.event_name == 'push'
    needs: [archive, packages]
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v6
        with:
          path: dist/release
          merge-multiple: true
      - run: release/seal.sh dist/release
      - run: gh release create "$GITHUB_REF_NAME" dist/release/* --draft --verify-tag --generate-notes
        env:
          GH_TOKEN: ${{ github.token }}
