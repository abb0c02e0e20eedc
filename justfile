# Run these through ./x, which makes sure of the toolchain and sets the two folders.

set positional-arguments
set shell := ["bash", "-euo", "pipefail", "-c"]

cache := env("MEMORANDUM_BUILD_DIR")
target := env("CARGO_TARGET_DIR")
root := justfile_directory()
venv := cache / "venv"
host := "--release --locked -p memorandum -p memorandum-formats -p memorandum-runtime -p memorandum-products"
engine := "--release --locked -p memorandum-engine -p memorandum-api"
wasm := "--locked --profile guest --target wasm32-unknown-unknown --target-dir " + quote(target / "wasm")
# The flags that host/runtime/build.rs gives the guests, so that they share one build.
wasm_flags := "CARGO_ENCODED_RUSTFLAGS=$'-Ctarget-feature=+simd128\\x1f--cfg=getrandom_backend=\"custom\"'"
# Takes minutes and a command. It times what runs tests, never what compiles them. TEST_SLOWNESS multiplies every deadline.
within := "node " + quote(root / "tests/deadlines/within.js")
node_test := "node --import ./tests/deadlines/watch.js --test"

export PATH := cache / "wasmtime/bin:" + env("PATH")
export PYTHONPATH := root / "tests"

import "integrations/recipes.just"

[private]
default:
    @just --list --unsorted

# Build dist/memorandum
build:
    @cargo build {{ host }} >&2
    @mkdir -p dist
    @cmp -s "{{ target }}/release/memorandum" dist/memorandum || { cp "{{ target }}/release/memorandum" dist/.next && mv dist/.next dist/memorandum; }

# Build and run it
[no-cd]
[no-exit-message]
run *arguments: build
    @"{{ root }}/dist/memorandum" "$@"

# Write the components to dist/component, and build the npm package, dist/site and the adapters from them
package: build node-modules && package-integrations
    dist/memorandum component --out dist/component
    rm -rf dist/licences && python3 release/licences.py dist/licences
    npm run build

import "release/recipes.just"

# Describe the JSON API again, for the hosts and the npm and Python packages
api: node-modules && api-python
    description=$(cargo run --release --locked -p memorandum-api --example describe); echo "$description" > guest/api/operations.json
    node host/js/scripts/operations.js

# Run every linter and test
test: tools lint lint-release test-engine test-kernels test-host test-product test-promises test-hosts test-conformance

# The quick part of that: the linters, and the tests that run natively
check: lint test-engine

# Check formatting, lints, imports and types in every language
lint: node-modules python && lint-integrations
    cargo fmt --all --check
    cargo clippy {{ engine }} -p memorandum-kernels --all-targets -- -D warnings
    {{ wasm_flags }} cargo clippy {{ wasm }} -p memorandum-component -p memorandum-onnx -p memorandum-files -p memorandum-readers -- -D warnings
    cargo clippy {{ host }} -p memorandum-fill -p memorandum-fuzz --all-targets -- -D warnings
    {{ within }} 15 {{ node_test }} tests/structure/*.test.js
    npm run lint
    npm run typecheck
    "{{ venv }}/bin/ruff" check
    "{{ venv }}/bin/ruff" format --check
    "{{ venv }}/bin/mypy"

# The rules, natively
test-engine:
    cargo test {{ engine }} --no-run
    {{ within }} 45 cargo test {{ engine }}

# The SIMD kernels: natively, which explains a failure, and as wasm, which only traps
test-kernels: wasmtime
    cargo test --release --locked -p memorandum-kernels --no-run
    {{ within }} 15 cargo test --release --locked -p memorandum-kernels
    {{ wasm_flags }} CARGO_TARGET_WASM32_UNKNOWN_UNKNOWN_RUNNER="{{ root }}/tests/run-wasm-test" cargo test {{ wasm }} -p memorandum-kernels --tests

# The runtime, its storage back ends and the importers
test-host: set-up
    cargo test {{ host }} --no-run
    {{ within }} 45 cargo test {{ host }}
    {{ within }} 15 "{{ target }}/release/examples/remember" | grep 'never eat meat'

# The binary, as its users run it
test-product: set-up node-modules
    {{ within }} 180 {{ node_test }} --test-concurrency=2 tests/e2e/*.test.js

# The interfaces, against what was promised
test-promises: set-up node-modules
    {{ within }} 30 {{ node_test }} tests/promises/*.test.js

# The component under the stock wasmtime CLI, Node, Chromium and Python
test-hosts: set-up wasmtime (wheel-in package_venv)
    {{ within }} 180 {{ node_test }} --test-concurrency=1 tests/js/*.test.js
    {{ within }} 30 "{{ package_venv }}/bin/pytest" tests/integrations/package
    folder=$(mktemp -d); trap 'rm -r "$folder"' EXIT; {{ within }} 15 "{{ package_venv }}/bin/python" tests/promises/programs/remember.py dist/component/memorandum-wasi.wasm "$folder" | grep -i 'meat'

# The MCP conformance suite and inspector, which need Node 22
test-conformance: set-up node-modules node-22
    PATH="{{ cache }}/node/bin:$PATH"; npm ci --ignore-scripts --prefix tests/conformance && {{ within }} 30 {{ node_test }} tests/conformance/conformance.test.js

# Run the real Claude Code, Codex and Gemini CLI against a scripted model
clients: set-up node-modules node-22 (npm-packages "clients")
    PATH="{{ cache }}/node/bin:$PATH"; {{ within }} 60 {{ node_test }} --test-concurrency=1 tests/clients/*.test.js

# Download real models, and check them against reference vectors
models: set-up node-modules
    {{ within }} 180 {{ node_test }} --test-concurrency=1 tests/models/*.test.js

# Upgrade stores that the real 1.0.0 has written
upgrade: set-up node-modules first-release
    RELEASED_BINARY="{{ cache }}/1.0.0/memorandum" {{ within }} 60 {{ node_test }} tests/upgrade/*.test.js

# Kill the binary as it works, and check that it loses and leaves nothing: [KILLS] [--seed N] [--store NAME] [--work NAME]
soak *arguments: set-up node-modules
    node tests/soak/soak.js "$@"

# Run the tests of the lent products on NEON, under qemu-user and with Debian's cross compiler
test-neon: (conda "arm" "rust=1.94.0 rust-std-aarch64-unknown-linux-gnu=1.94.0" 'test -d "$(rustc --print target-libdir --target aarch64-unknown-linux-gnu)"')
    # conda-forge's newest library for Arm is 1.94's, in which `cfg_select` is not yet stable.
    RUSTC_BOOTSTRAP=1 CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUSTFLAGS='-Zcrate-attr=feature(cfg_select)' PATH="{{ cache }}/arm/bin:$PATH" CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=aarch64-linux-gnu-gcc CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER="qemu-aarch64 -L /usr/aarch64-linux-gnu" cargo test --release --locked --ignore-rust-version -p memorandum-products --target aarch64-unknown-linux-gnu --target-dir "{{ target }}/arm" --test products -- --nocapture

# Fuzz one of tests/fuzz/targets, with libFuzzer's options: files -max_total_time=600
fuzz name *options:
    @command -v cargo-fuzz >/dev/null || cargo install --locked --root "{{ cache }}/tools" cargo-fuzz
    mkdir -p "{{ cache }}/fuzz/$1"
    cargo fuzz run --sanitizer none --fuzz-dir tests/fuzz --target-dir "{{ target }}/fuzz" "$1" "{{ cache }}/fuzz/$1" "tests/fuzz/seeds/$1" -- -timeout=10 -len_control=0 -artifact_prefix="{{ cache }}/fuzz/$1-" "${@:2}"

# Write a store of each kind in the current format, as tests/fixtures/format-1 has them
fixtures folder: package
    node tests/fixtures/write.js "$1"

# Measure against the peer, at scale and on each host: DATA.jsonl QUESTIONS [--only SECTION…]
[no-cd]
bench *arguments: (wheel-in package_venv) wasmtime python first-release
    cargo build --manifest-path "{{ root }}/Cargo.toml" {{ host }} -p memorandum-fill --bin fill
    "{{ venv }}/bin/python" -m bench --earlier "{{ cache }}/1.0.0/memorandum" --python "{{ package_venv }}/bin/python" "$@"

# Measure the prompt hook, and retrieval on the LoCoMo, PrefEval and XQuAD-R files in a folder
[no-cd]
eval *arguments: build python
    "{{ venv }}/bin/python" -m bench eval "$@"

# The same natively, with each signal left out in turn
[no-cd]
ablate folder: python
    "{{ venv }}/bin/python" -m bench eval "$1" --dump "{{ cache }}/sets.json"
    cargo run --manifest-path "{{ root }}/Cargo.toml" --release --locked -p memorandum-engine --example ablate -- "{{ cache }}/sets.json" "{{ venv }}/bin/python" -m bench.pooled

# Run one script of calls against the real memorious-mcp and against ours
compare: build (environment "venv-memorious" "tests/compare/requirements.txt")
    "{{ cache }}/venv-memorious/bin/python" -m compare.memorious dist/memorandum

[private]
tools:
    @for tool in node npm python3 chromium git openssl pg_config pgbouncer prlimit setpriv strace; do PATH="$PATH:/usr/sbin" command -v $tool >/dev/null || { echo "x: the tests need $tool; on Debian, .ci/run installs it" >&2; exit 1; }; done

# 1.0.0's binary, built from its commit the first time.
[private]
first-release:
    #!/usr/bin/env bash
    set -euo pipefail
    old="{{ cache }}/1.0.0"
    [ -x "$old/memorandum" ] && exit
    mkdir -p "$old/source"
    git archive 76e3790 | tar -xm -C "$old/source"
    (cd "$old/source" && CARGO_TARGET_DIR="$old/target" cargo build --release --locked -p memorandum)
    cp "$old/target/release/memorandum" "$old"

[private]
set-up: build
    {{ within }} 60 dist/memorandum setup

[private]
node-modules:
    @[ node_modules/.package-lock.json -nt package-lock.json ] || npm ci

[private]
node-22: (conda "node" "nodejs=24" 'node -e "process.exit(parseInt(process.versions.node) < 22 ? 1 : 0)"')

[private]
wasmtime:
    @[ -x "{{ cache }}/wasmtime/bin/wasmtime" ] || CARGO_TARGET_DIR="{{ cache }}/wasmtime/target" CARGO_PROFILE_RELEASE_OPT_LEVEL=1 cargo install wasmtime-cli@48.0.8 --locked --root "{{ cache }}/wasmtime" --no-default-features --features run,cranelift,component-model,cache,parallel-compilation,compile

[private]
python: (environment "venv" "tests/bench/requirements.txt")

# The peer needs Python 3.12 with SQLite extensions.
[private]
environment name requirements: (conda "python" "python=3.12 pip" 'python3 -c "import sqlite3, sys; sqlite3.Connection.enable_load_extension; assert sys.version_info >= (3, 12)"')
    #!/usr/bin/env bash
    set -euo pipefail
    folder="{{ cache }}/$1"
    cat $2 | cmp -s - "$folder/installed" && exit
    PATH="{{ cache }}/python/bin:$PATH" python3 -m venv --clear "$folder"
    "$folder/bin/pip" install --quiet $(printf -- '-r %s ' $2)
    cat $2 > "$folder/installed"

# Installs packages from conda-forge into the cache, unless the machine's own pass the check.
[private]
conda name packages check:
    #!/usr/bin/env bash
    set -euo pipefail
    PATH="{{ cache }}/$1/bin:$PATH" bash -c "$3" 2>/dev/null && exit
    conda=$(command -v micromamba || command -v conda) || { echo "x: install $2, or micromamba" >&2; exit 1; }
    "$conda" create --yes --quiet --prefix "{{ cache }}/$1" --override-channels --channel conda-forge $2
