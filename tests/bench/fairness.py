"""A quiet user's recalls on a server with the default limits, alone and beside a flood."""

import json
import os
import sys
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median, quantiles

from . import BenchError, flood, folders, load, recombine, report
from .datasets import Collection, json_lines
from .memorandum import Memorandum
from .process import Command, milliseconds_since, spawn
from .report import at_most
from .serving import Running, serve

QUIET, LOUD = "quiet", "loud"
MEMORIES = 100
ROUNDS = 3
RECALLS = 200
WARM_UP = 10
PAUSE_SECONDS = 0.02


@dataclass
class Recalls:
    milliseconds: list[float] = field(default_factory=list)
    errors: int = 0

    def add(self, server: Running, queries: Iterator[str], count: int) -> None:
        """Each has a new connection, so the wait to be accepted counts too."""
        for request in server.recalls([QUIET], queries, count):
            time.sleep(PAUSE_SECONDS)
            start = time.perf_counter()
            try:
                (response,), _ = load.send(server.port, [request])
                self.errors += response.status != 200 or "results" not in json.loads(response.body)
            except (BenchError, ConnectionError):
                self.errors += 1
            self.milliseconds.append(milliseconds_since(start))

    def slowest_hundredth(self) -> float:
        return quantiles(self.milliseconds, n=100)[-1]


def run(binary: Path, workload: Collection) -> None:
    report.section("Fairness: a quiet user's recall during a flood", "idle")
    queries = recombine.queries(workload.queries)
    memories = json_lines(recombine.memories(workload.texts, MEMORIES))
    idle, flooded = Recalls(), Recalls()
    stores: Counter[str] = Counter()
    # A flood leaves work queued, so each round has a new store and a new server.
    for _ in range(ROUNDS):
        with folders.scratch() as folder, serve(Memorandum(binary, folder / "store.db")) as server:
            server.ask(server.post(QUIET, "import", memories, "x-ndjson"))
            Recalls().add(server, queries, WARM_UP)
            idle.add(server, queries, RECALLS)
            with _flooding(server, workload.texts, stores):
                flooded.add(server, queries, RECALLS)
            server.child.kill()
    if not stores["200"]:
        raise BenchError(f"none of the flood's stores was taken: {dict(stores)}")

    label = f"99th percentile of {len(idle.milliseconds)} recalls"
    report.ratio(label, flooded.slowest_hundredth(), idle.slowest_hundredth(), "ms", at_most(3))
    report.ratio("Median", median(flooded.milliseconds), median(idle.milliseconds), "ms")
    report.figure("Errors", idle.errors + flooded.errors, target=at_most(0), digits=0)
    report.note(
        f"the flood stalls {flood.STALLED_HEADERS:,} headers and {flood.STALLED_BODIES} bodies, "
        f"and stores {flood.TEXT_BYTES:,} bytes at a time on {flood.WRITERS} connections"
    )
    report.note(f"its stores by status: {dict(stores)}")


@contextmanager
def _flooding(server: Running, texts: list[str], stores: Counter[str]) -> Iterator[None]:
    with spawn(Command([sys.executable, "-m", flood.__name__], os.environ)) as child:
        child.send({"port": server.port, "token": server.token(LOUD), "texts": texts})
        child.receive()
        yield
        child.send({})
        stores.update(child.receive())
