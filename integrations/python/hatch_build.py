"""Puts the component into the wheel under its hash, so that no start has to hash it again."""

import hashlib
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class ComponentHook(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        component = Path(self.root).parents[1] / "dist/component/memorandum-wasi.wasm"
        if not component.exists():
            raise FileNotFoundError(f"{component} is missing: run ./x package")
        digest = hashlib.sha256(component.read_bytes()).hexdigest()[:32]
        build_data["force_include"][str(component)] = f"memorandum/{digest}.wasm"
