#!/usr/bin/env bash
# Installs a release's archive into a scratch folder, and has it do its main job. Usage: try-archive.sh FOLDER
set -euo pipefail

work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
sh "$1/install.sh" "$1" "$work"
memorandum() { "$work/bin/memorandum" --store "$work/memories.db" "$@"; }

memorandum store "I never eat meat" --key diet
memorandum recall "dietary restrictions" | grep "never eat meat"
memorandum mcp <<'REQUESTS' | grep "never eat meat"
{"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "trial", "version": "1"}}}
{"jsonrpc": "2.0", "method": "notifications/initialized"}
{"jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": {"name": "memory_recall", "arguments": {"query": "dietary restrictions"}}}
REQUESTS
grep -q "never eat meat" "$work"/memories.db*
memorandum forget --key diet --yes
if grep "never eat meat" "$work"/memories.db*; then exit 1; fi
memorandum maintain --verify
