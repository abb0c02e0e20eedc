"""The Memorandum binary, bound to one store."""

import json
import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from . import BenchError, Json, folders
from .datasets import json_lines
from .process import REPLY_SECONDS, Child, Command, spawn
from .stdio import WARM_UP

# The user's own settings must not redirect or change a measurement.
IGNORED_SETTINGS = tuple(f"MEMORANDUM_{name}" for name in ("NAMESPACE", "SCOPE", "KEY", "JW"))
STORE_ARGUMENTS = ("text", "key", "category", "tags", "source", "thread", "metadata", "event_at")


class Instance:
    """One warm instance, behind `memorandum call`."""

    def __init__(self, child: Child, reply_seconds: int) -> None:
        self._child = child
        self._reply_seconds = reply_seconds

    def call(self, operation: str, **arguments: object) -> Json:
        self._child.send({"op": operation, "args": arguments})
        reply = self._child.receive(self._reply_seconds)
        if "error" in reply:
            raise self._child.failure(f"refused {operation}: {reply}")
        return reply

    def peak_rss(self) -> float:
        return self._child.peak_rss()

    def warm_up(self, **options: object) -> None:
        for attempt in range(WARM_UP):
            self.call("recall", query=f"what happened on day {attempt}", **options)


@dataclass(frozen=True)
class Memorandum:
    binary: Path
    store: Path | str
    cache: Path | None = None

    def command(self, *arguments: str, **settings: str) -> Command:
        inherited = {k: v for k, v in os.environ.items() if not k.startswith(IGNORED_SETTINGS)}
        environment = {
            "MEMORANDUM_CACHE_DIR": str(folders.kept("cache")),
            **inherited,
            **({"MEMORANDUM_CACHE_DIR": str(self.cache)} if self.cache else {}),
            "MEMORANDUM_STORE": str(self.store),
            **settings,
        }
        return Command([str(self.binary), *arguments], environment)

    def run(self, *arguments: str) -> bytes:
        command = self.command(*arguments)
        done = subprocess.run(
            command.arguments,
            env=command.environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
        )
        if done.returncode:
            output = (done.stdout + done.stderr)[-2000:].decode(errors="replace")
            raise BenchError(f"memorandum {' '.join(arguments[:3])} failed: {output}")
        return done.stdout

    def health(self) -> Json:
        health: Json = json.loads(self.run("--json", "health"))
        return health

    def import_all(self, memories: list[Json]) -> None:
        with folders.scratch() as folder:
            file = folder / "memories.jsonl"
            file.write_bytes(json_lines(memories))
            counts = json.loads(self.run("--json", "import", str(file)))
        if counts["imported"] != len(memories):
            raise BenchError(f"importing {len(memories):,} memories gave {counts}")

    @contextmanager
    def instance(self, reply_seconds: int = REPLY_SECONDS) -> Iterator[Instance]:
        with spawn(self.command("call")) as child:
            yield Instance(child, reply_seconds)

    def mcp_command(self) -> Command:
        return self.command("mcp")

    def store_call(self, memory: Json) -> Json:
        arguments = {name: memory[name] for name in STORE_ARGUMENTS if name in memory}
        return {"name": "memory_store", "arguments": arguments}

    def recall_call(self, query: str, limit: int) -> Json:
        return {"name": "memory_recall", "arguments": {"query": query, "limit": limit}}

    def found(self, result: Json) -> str:
        return "\n".join(hit["text"] for hit in result["structuredContent"]["results"])
