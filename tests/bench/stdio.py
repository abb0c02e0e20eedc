"""One raw JSON-RPC driver for every MCP server under test, so that all are timed alike."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from statistics import median
from typing import Protocol

from . import BenchError, Json
from .process import Child, Command, milliseconds_since, spawn

PROTOCOL_VERSION = "2025-06-18"
LIMIT = 10
LAUNCHES = 7
# Memorandum loads its graph at a process's third search.
WARM_UP = 3
UNTIMED_QUERIES = 1 + LAUNCHES + WARM_UP


class Server(Protocol):
    """What differs between the servers: the command, and the tools' arguments and replies."""

    def mcp_command(self) -> Command: ...

    def store_call(self, memory: Json) -> Json: ...

    def recall_call(self, query: str, limit: int) -> Json: ...

    def found(self, result: Json) -> str:
        """Text that holds each hit's text, and is empty if there was none."""


class Client:
    def __init__(self, server: Server, child: Child) -> None:
        self.child = child
        self._server = server
        self._last_id = 0
        greeting = {
            "protocolVersion": PROTOCOL_VERSION,
            "capabilities": {},
            "clientInfo": {"name": "bench", "version": "1"},
        }
        self._request("initialize", greeting)
        child.send({"jsonrpc": "2.0", "method": "notifications/initialized"})

    def median_store(self, memories: list[Json]) -> float:
        return median(self._tool(self._server.store_call(memory))[1] for memory in memories)

    def recall(self, query: str) -> tuple[str, float]:
        result, milliseconds = self._tool(self._server.recall_call(query, LIMIT))
        return self._server.found(result), milliseconds

    def median_recall(self, queries: list[str]) -> tuple[float, dict[str, str]]:
        """Also what each query found. The first few queries belong to `median_launch`."""
        for query in queries[1 + LAUNCHES : UNTIMED_QUERIES]:
            self.recall(query)
        replies = {query: self.recall(query) for query in queries[UNTIMED_QUERIES:]}
        found = {query: text for query, (text, _) in replies.items()}
        if sum(map(bool, found.values())) * 2 <= len(found):
            raise self.child.failure("found nothing for most queries")
        return median(milliseconds for _, milliseconds in replies.values()), found

    def _tool(self, call: Json) -> tuple[Json, float]:
        start = time.perf_counter()
        result = self._request("tools/call", call)
        milliseconds = milliseconds_since(start)
        if result.get("isError"):
            raise self.child.failure(f"refused {call['name']}: {result['content']}")
        return result, milliseconds

    def _request(self, method: str, params: Json) -> Json:
        self._last_id += 1
        self.child.send({"jsonrpc": "2.0", "id": self._last_id, "method": method, "params": params})
        while True:
            reply = self.child.receive()
            if "method" in reply:
                continue
            if reply.get("id") != self._last_id or "result" not in reply:
                raise self.child.failure(f"answered {method} with {reply}")
            result: Json = reply["result"]
            return result


@contextmanager
def connect(server: Server) -> Iterator[Client]:
    with spawn(server.mcp_command()) as child:
        yield Client(server, child)


def median_launch(server: Server, queries: list[str]) -> float:
    """From spawning to the first recall's reply. An extra first launch warms the page cache."""
    times = []
    hits = 0
    for query in queries[: 1 + LAUNCHES]:
        start = time.perf_counter()
        with connect(server) as client:
            found, _ = client.recall(query)
            times.append(milliseconds_since(start))
            hits += bool(found)
    if not hits:
        raise BenchError("no first recall found anything")
    return median(times[1:])
