"""The peer, mcp-memory-service, set up with the same model and without its optional extras."""

import json
import os
import sqlite3
import sys
from contextlib import closing
from importlib.metadata import version
from pathlib import Path

import numpy as np
import sqlite_vec

from . import BenchError, Json, model
from .process import Command

NAME = f"mcp-memory-service {version('mcp-memory-service')}"
EXTRAS = ("MDNS", "QUALITY_SYSTEM", "BACKUP", "SEMANTIC_DEDUP")


class MemoryService:
    def __init__(self, home: Path) -> None:
        if not hasattr(sqlite3.Connection, "enable_load_extension"):
            raise BenchError(f"{NAME} needs a Python whose sqlite3 module can load extensions")
        self._home = home
        files = home / ".cache/mcp_memory/onnx_models/all-MiniLM-L6-v2/onnx"
        files.mkdir(parents=True)
        (files / "model.onnx").symlink_to(model.fetch(model.WEIGHTS))
        # As published, the tokenizer pads every text to 128 tokens, which would slow the peer.
        tokenizer = json.loads(model.fetch(model.TOKENIZER).read_bytes())
        (files / "tokenizer.json").write_text(json.dumps(tokenizer | {"padding": None}))

    def mcp_command(self) -> Command:
        # Nothing else is inherited: PYTHONDONTWRITEBYTECODE, for one, would slow every launch.
        environment = {
            "PATH": os.environ.get("PATH", os.defpath),
            "HOME": str(self._home),
            "HF_HUB_OFFLINE": "1",
            "MCP_MEMORY_BASE_DIR": str(self._home / "data"),
            "MCP_MEMORY_USE_ONNX": "1",
            "MCP_MEMORY_ONNX_ALLOW_DOWNLOAD": "0",
            **{f"MCP_{extra}_ENABLED": "false" for extra in EXTRAS},
        }
        program = Path(sys.executable).with_name("memory")
        return Command([str(program), "server"], environment, self._home)

    def store_call(self, memory: Json) -> Json:
        return {"name": "memory_store", "arguments": {"content": memory["text"]}}

    def recall_call(self, query: str, limit: int) -> Json:
        return {"name": "memory_search", "arguments": {"query": query, "limit": limit}}

    def found(self, result: Json) -> str:
        heading, _, hits = str(result["content"][0]["text"]).partition("\n")
        if heading.startswith("No memories found"):
            return ""
        if not heading.startswith("Found "):
            raise BenchError(f"{NAME} answered a search with {heading!r}")
        return hits

    def check_model(self) -> None:
        """Without its model the peer carries on with hashes for vectors, so look at one."""
        with closing(sqlite3.connect(self._home / "data/sqlite_vec.db")) as database:
            database.enable_load_extension(True)
            sqlite_vec.load(database)
            row, text = database.execute(
                "SELECT id, content FROM memories ORDER BY length(content) LIMIT 1"
            ).fetchone()
            (stored,) = database.execute(
                "SELECT content_embedding FROM memory_embeddings WHERE rowid = ?", (row,)
            ).fetchone()
        vector = np.frombuffer(stored, dtype=np.float32)
        expected = model.Reference().embed(text)
        if vector.shape != expected.shape or model.cosine(vector, expected) < 0.9999:
            raise BenchError(f"{NAME} did not embed with {model.REPOSITORY}")
