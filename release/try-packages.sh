#!/usr/bin/env bash
# Installs a release's wheel and npm package into a scratch folder. One stores, and the other recalls. Usage: try-packages.sh FOLDER
set -euo pipefail

release=$(cd "$1" && pwd)
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
cd "$work"

python3 -m venv venv
venv/bin/pip install --quiet "$release"/*.whl
venv/bin/python - <<'PROGRAM'
import memorandum
with memorandum.open("memories") as memory:
    memory.store(text="I never eat meat")
PROGRAM

npm install --silent --prefix . "$release"/*.tgz
node --input-type=commonjs - <<'PROGRAM' | grep "never eat meat"
import("memorandum").then(async ({ open }) => {
  const memory = await open({ folder: "memories" });
  console.log((await memory.recall({ query: "dietary restrictions" })).results[0].text);
  await memory.close();
});
PROGRAM
