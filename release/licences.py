"""Writes the licences of all that is compiled into the binary and its WebAssembly into a folder."""

import json
import re
import shutil
import subprocess
import sys
from collections import defaultdict
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
WASM = "wasm32-unknown-unknown"
LICENCE_FILE = re.compile(r"((un)?licen[cs]e|copying|copyright|notice)(?!.*\.rs$)", re.IGNORECASE)
RULE = "\n" + "=" * 100 + "\n"

Package = dict[str, Any]


def output(*words: str) -> str:
    return subprocess.check_output(words, cwd=ROOT, encoding="utf-8").strip()


def linked(names: list[str], target: str) -> set[str]:
    """The crates in these packages, as `NAME vVERSION`, without those that only build them."""
    options = ["--locked", "--edges=normal,no-proc-macro", "--prefix=none", f"--target={target}"]
    tree = output("cargo", "tree", *options, *(f"--package={name}" for name in names))
    return {" ".join(line.split()[:2]) for line in tree.splitlines()}


def crates() -> list[Package]:
    host = output("rustc", "--print", "host-tuple")
    platforms = [f"--filter-platform={target}" for target in (host, WASM)]
    metadata = json.loads(output("cargo", "metadata", "--locked", "--format-version=1", *platforms))
    ours = [it for it in metadata["packages"] if not it["source"]]
    guests = [it["name"] for it in ours if "cdylib" in it["targets"][0]["crate_types"]]
    used = linked(["memorandum"], host) | linked(guests, WASM)
    return [it for it in metadata["packages"] if it["source"] and title(it) in used]


def title(crate: Package) -> str:
    return f"{crate['name']} v{crate['version']}"


def licence_files(crate: Package, standard: Path) -> list[Path]:
    """Its own. If it was published without any, the standard texts of those that it names."""
    files = sorted(Path(crate["manifest_path"]).parent.rglob("*"))
    if own := [file for file in files if LICENCE_FILE.match(file.name) and file.is_file()]:
        return own
    # Of a choice of licences, one is enough.
    for choice in re.split(r" OR |/", crate["license"] or ""):
        texts = [standard / f"{name}.txt" for name in re.split(r" AND | WITH ", choice.strip())]
        if all(text.exists() for text in texts):
            return texts
    sys.exit(f"{title(crate)} has no licence file, and no text of {crate['license']} is at hand")


def notices(standard: Path) -> str:
    """Each text once, under the crates that it covers."""
    covered: dict[str, dict[str, None]] = defaultdict(dict)
    for crate in crates():
        holders = ", ".join(crate["authors"]) or "its authors"
        line = f"{title(crate)} ({crate['license']}), by {holders}: {crate['repository'] or ''}"
        for file in licence_files(crate, standard):
            covered[file.read_text("utf-8", "replace").strip()][line.rstrip(": ")] = None
    sections = (RULE + "\n".join(lines) + RULE + text for text, lines in covered.items())
    return "\n".join(sections) + "\n"


def main(folder: Path) -> None:
    rust = Path(output("rustc", "--print", "sysroot"), "share/doc/rust")
    folder.mkdir(parents=True)
    (folder / "crates.txt").write_text(notices(rust / "licenses"), "utf-8")
    shutil.copy(rust / "COPYRIGHT-library.html", folder / "rust-standard-library.html")
    shutil.copy(ROOT / "models/manifest.json", folder / "models.json")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
