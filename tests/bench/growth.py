"""How start-up, latency and memory change as a namespace grows."""

import json
import resource
import sqlite3
import time
from collections import defaultdict
from contextlib import ExitStack, closing
from pathlib import Path
from statistics import median

from . import BenchError, Json, accuracy, report, stdio, stores, vectors
from .datasets import Collection
from .memorandum import Memorandum
from .process import milliseconds_since
from .report import MEGABYTE, Target, at_most

SIZES = (1_000, 10_000, 100_000)
ROUNDS = 21
STORES = 100
IMPORTED = 256
# `maintain --verify` takes minutes for a million memories.
VERIFY_SECONDS = 900
LAUNCH = "Launch to first recall"
IMPORT = "Processor time to import a row"
COMMANDS = ("store", "get", "recent", "health", "forget")
# By the figure and the size: the size that it is compared with, and the target for that ratio.
TARGETS: dict[tuple[str, int], tuple[int, Target]] = {
    (LAUNCH, 100_000): (1_000, at_most(1.5)),
    (LAUNCH, 1_000_000): (1_000, at_most(3)),
    (IMPORT, 100_000): (10_000, at_most(1.2)),
    ("Recall, warm", 100_000): (1_000, at_most(2)),
    ("Durable store, warm", 100_000): (1_000, at_most(2)),
    **{(f"`{name}` in a new process", 100_000): (1_000, at_most(1.5)) for name in COMMANDS},
}
PEER_TARGETS = {10_000: at_most(1 / 20), 100_000: at_most(1 / 5)}
MEMORY_TARGET = at_most(150)

type Times = dict[str, list[float]]


def run(
    binary: Path, workload: Collection, sizes: list[int], peer_launch: float, *, rebuild: bool
) -> None:
    sizes, queries = sorted(set(sizes)), workload.queries
    rows = stores.rows(workload.texts, sizes[-1] + ROUNDS + STORES + IMPORTED)
    kept = {size: stores.built(binary, rows[:size], rebuild=rebuild) for size in sizes}
    fresh = iter(rows[sizes[-1] :])
    times: dict[int, Times] = {size: defaultdict(list) for size in sizes}
    with ExitStack() as stack:
        copies = {size: stack.enter_context(stores.copy(binary, kept[size])) for size in sizes}
        # The sizes take turns, so that a machine whose speed drifts slows them all alike.
        for query, row in zip(queries[:ROUNDS], fresh, strict=False):
            for size, ours in copies.items():
                _new_processes(ours, query, row, times[size])
        stored, imported = [next(fresh) for _ in range(STORES)], list(fresh)
        peaks = _warm(copies, queries[ROUNDS:], stored, times)
        for part in (imported[::2], imported[1::2]):
            for size, ours in copies.items():
                times[size][IMPORT].append(_import(ours, part))
        peaks_in_maintenance = {size: _verify(ours) for size, ours in copies.items()}

    for size in sizes:
        report.section(f"Growth: {size:,} memories", "against")
        for name, samples in times[size].items():
            base, target = TARGETS.get((name, size), (sizes[0], None))
            if base == size or base not in sizes:
                report.figure(name, median(samples), "ms")
            else:
                label = f"{name}, against {base:,}"
                report.ratio(label, median(samples), median(times[base][name]), "ms", target)
        label = f"{LAUNCH}, against the peer with {len(set(workload.texts)):,}"
        report.ratio(label, median(times[size][LAUNCH]), peer_launch, "ms", PEER_TARGETS.get(size))
        report.figure("Peak RSS, serving", peaks[size], "MB", target=MEMORY_TARGET)
        label = "Peak RSS, in `maintain --verify`"
        report.figure(label, peaks_in_maintenance[size], "MB", target=MEMORY_TARGET)
        on_disk = sum(file.stat().st_size for file in kept[size].iterdir())
        report.figure("Store on disk", on_disk / MEGABYTE, "MB")
        if size > vectors.REAL:
            report.note(f"beyond {vectors.REAL:,}, the vectors are real ones with noise added")
        else:
            with stores.copy(binary, kept[size]) as ours:
                accuracy.run(ours, queries)
            with stores.copy(binary, kept[size]) as ours:
                _rebuild(ours)
    report.note(f"the texts recombine clauses of {workload.name}, so they keep its vocabulary")


def _new_processes(ours: Memorandum, query: str, row: Json, times: Times) -> None:
    start = time.perf_counter()
    with stdio.connect(ours) as client:
        client.recall(query)
        times[LAUNCH].append(milliseconds_since(start))

    def command(name: str, *arguments: str) -> Json:
        start = time.perf_counter()
        reply: Json = json.loads(ours.run("--json", name, *arguments))
        times[f"`{name}` in a new process"].append(milliseconds_since(start))
        return reply

    stored = command("store", row["text"])["memory"]["id"]
    command("get", stored)
    command("recent")
    command("health")
    command("forget", "--ids", stored, "--yes")


def _warm(
    copies: dict[int, Memorandum], queries: list[str], rows: list[Json], times: dict[int, Times]
) -> dict[int, float]:
    """Returns each server's peak memory."""
    with ExitStack() as stack:
        clients = {size: stack.enter_context(stdio.connect(ours)) for size, ours in copies.items()}
        for query in queries:
            for size, client in clients.items():
                times[size]["Recall, warm"].append(client.recall(query)[1])
        for row in rows:
            for size, client in clients.items():
                times[size]["Durable store, warm"].append(client.store(row))
        return {size: client.child.peak_rss() for size, client in clients.items()}


def _import(ours: Memorandum, rows: list[Json]) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    ours.import_all(rows)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return (after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime) * 1000 / len(rows)


def _verify(ours: Memorandum) -> float:
    with ours.instance(VERIFY_SECONDS) as instance:
        instance.call("maintain", verify=True)
        return instance.peak_rss()


def _rebuild(ours: Memorandum) -> None:
    """A lost head sets off the same steps as a migration."""
    with closing(sqlite3.connect(ours.store)) as database, database:
        database.execute("DELETE FROM entries WHERE key = 'head'")
    start = time.perf_counter()
    with ours.instance() as instance:
        if not instance.call("maintain")["graph_rebuilt"]:
            raise BenchError("the index was not rebuilt")
        report.figure("Rebuilding the index", milliseconds_since(start) / 1000, "s")
        report.figure("Peak RSS, rebuilding", instance.peak_rss(), "MB", target=MEMORY_TARGET)
