"""Packs dist/memorandum into dist/memorandum.mcpb, for the system that it was built on."""

import json
import sys
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

here = Path(__file__).resolve().parent
root = here.parents[1]
manifest = json.loads((here / "manifest.json").read_bytes())
manifest["compatibility"] = {"platforms": [sys.platform]}

with ZipFile(root / "dist/memorandum.mcpb", "w", ZIP_DEFLATED, strict_timestamps=False) as bundle:
    bundle.writestr("manifest.json", json.dumps(manifest, indent=2))
    for file in ("dist/memorandum", "LICENSE-APACHE", "LICENSE-MIT"):
        bundle.write(root / file, Path(file).name)
    for notice in (root / "dist/licences").iterdir():
        bundle.write(notice, f"licences/{notice.name}")
