# The adapters for other runtimes. The justfile imports this.

package_venv := cache / "venv-package"
runtimes_venv := cache / "venv-integrations"

# Run the adapters in the real LangGraph, Google ADK, OpenClaw, wasmtime CLI and Vite
integrations: set-up wasmtime node-24 (npm-packages "integrations") runtimes-python (wheel-in runtimes_venv)
    "{{ runtimes_venv }}/bin/mypy" integrations/python
    {{ within }} 30 "{{ runtimes_venv }}/bin/pytest" tests/integrations/frameworks
    PATH="{{ cache }}/node/bin:$PATH"; {{ within }} 60 {{ node_test }} --test-concurrency=1 tests/integrations/*.test.js

[private]
package-integrations: package-python
    rm -rf dist/python
    cd integrations/python && "{{ package_venv }}/bin/hatchling" build --target wheel --directory "{{ root }}/dist/python"
    "{{ package_venv }}/bin/python" integrations/claude-desktop/build.py
    node integrations/component/build.js
    node integrations/openclaw/build.js

[private]
api-python: package-python
    "{{ package_venv }}/bin/python" integrations/python/generate.py

# LangGraph and ADK are not installed for this, so their types are unknown. `integrations` checks against them too.
[private]
lint-integrations: node-modules package-python
    "{{ package_venv }}/bin/python" integrations/python/generate.py --check
    "{{ package_venv }}/bin/mypy" --ignore-missing-imports --allow-subclassing-any integrations/python integrations/claude-desktop
    npx --no -- tsc -p integrations

[private]
wheel-in folder: package
    "$1/bin/pip" install --quiet --force-reinstall --no-deps dist/python/*.whl

[private]
package-python: (environment "venv-package" "integrations/python/requirements.txt")

[private]
runtimes-python: (environment "venv-integrations" "integrations/python/requirements.txt tests/integrations/requirements.txt")

# Installs what tests/NAME/package.json pins into the cache, outside the checkout.
[private]
npm-packages name:
    #!/usr/bin/env bash
    set -euo pipefail
    folder="{{ cache }}/$1"
    cmp -s "tests/$1/package-lock.json" "$folder/installed" && exit
    mkdir -p "$folder"
    cp tests/"$1"/package*.json "$folder"
    PATH="{{ cache }}/node/bin:$PATH" npm ci --ignore-scripts --prefix "$folder"
    cp "tests/$1/package-lock.json" "$folder/installed"

# OpenClaw is particular about its Node.
[private]
node-24: (conda "node" "nodejs=24.16" 'node -e "process.exit(/^v24[.](1[6-9]|[2-9].)/.test(process.version) ? 0 : 1)"')
