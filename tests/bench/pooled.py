"""Embeds for the engine's `ablate` example: `{text, muted}` lines in, vectors out."""

import json
import sys

from .model import Reference

if __name__ == "__main__":
    model = Reference()
    for line in sys.stdin:
        request = json.loads(line)
        print(json.dumps(model.embed(request["text"], set(request["muted"])).tolist()), flush=True)
