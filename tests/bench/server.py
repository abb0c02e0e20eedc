"""`memorandum serve` on loopback: memory with many namespaces, and throughput on two cores."""

import json
import os
import sqlite3
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from statistics import median

from . import BenchError, Json, folders, load, recombine, report
from .datasets import Collection, json_lines
from .memorandum import Memorandum
from .report import at_least, at_most
from .serving import pinned, serve

NAMESPACES = 1_000
MEMORIES = 100
CONNECTIONS = 8
PASSES = 2
ROUNDS = 3
WARM_UP = 50
RESPONSES_PER_SAMPLE = 20


def run(binary: Path, workload: Collection, count: int) -> None:
    namespaces = [f"user-{number}" for number in range(count)]
    queries = recombine.queries(workload.queries)
    report.section(f"Server: {count:,} namespaces of {MEMORIES} memories", "one core")
    with folders.scratch() as folder:
        ours = Memorandum(binary, folder / "store.db")
        _fill(ours, namespaces, recombine.memories(workload.texts, MEMORIES))
        report.note("one namespace was imported over HTTP; the others copy its rows in SQLite")
        responses = _memory(ours, namespaces, queries)
        responses += _throughput(ours, namespaces, queries)
    errors = Counter(response.status for response in responses if response.status != 200)
    report.figure(
        f"Errors in {len(responses):,} recalls", errors.total(), target=at_most(0), digits=0
    )
    if errors:
        report.note(f"by status: {dict(errors)}")
    hits = sum(bool(json.loads(each.body)["results"]) for each in responses if each.status == 200)
    report.figure("Recalls that found something", 100 * hits / len(responses), "%")


def _fill(ours: Memorandum, namespaces: list[str], memories: list[Json]) -> None:
    first = namespaces[0]
    with serve(ours) as server:
        server.ask(server.post(first, "import", json_lines(memories), "x-ndjson"))
    with closing(sqlite3.connect(ours.store)) as database, database:
        copies = [(name, first) for name in namespaces[1:]]
        database.executemany(
            "INSERT INTO namespaces (name, revision, next_due) "
            "SELECT ?, revision, next_due FROM namespaces WHERE name = ?",
            copies,
        )
        database.executemany(
            "INSERT INTO entries (namespace, key, value) "
            "SELECT ?, key, value FROM entries WHERE namespace = ?",
            copies,
        )
    with serve(ours) as server:
        counts = server.ask(server.post(namespaces[-1], "health", b"{}"))["counts"]
    if counts["current"] != len(memories):
        raise BenchError(f"a namespace should hold {len(memories)} memories, and has {counts}")


def _memory(ours: Memorandum, namespaces: list[str], queries: Iterator[str]) -> list[load.Response]:
    with serve(ours) as server:
        requests = server.recalls(namespaces, queries, PASSES * len(namespaces))
        samples = []

        def sample(answered: int) -> None:
            if answered % RESPONSES_PER_SAMPLE == 0 or answered == len(requests):
                samples.append(server.child.pss())

        responses, _ = load.send(server.port, requests, CONNECTIONS, sample)
        peak_rss = server.child.peak_rss()
    label = f"PSS, highest of {len(samples)} samples"
    report.figure(label, max(samples), "MB", target=at_most(1_000))
    report.figure("Peak RSS, which counts shared weights once an instance", peak_rss, "MB")
    return responses


def _throughput(
    ours: Memorandum, namespaces: list[str], queries: Iterator[str]
) -> list[load.Response]:
    available = os.sched_getaffinity(0)
    if len(available) < 2:
        report.note("throughput was not measured: that takes two cores")
        return []
    first = min(available)
    separate = available - _siblings(first)
    pair = {first, min(separate or available - {first})}
    responses: list[load.Response] = []

    def rate(cores: set[int]) -> float:
        with serve(ours, cores) as server, pinned(available - cores or available):
            requests = server.recalls(namespaces, queries, WARM_UP + len(namespaces))
            warming, _ = load.send(server.port, requests[:WARM_UP], CONNECTIONS)
            timed, seconds = load.send(server.port, requests[WARM_UP:], CONNECTIONS)
        responses.extend(warming + timed)
        return sum(response.status == 200 for response in timed) / seconds

    one, two = zip(*[(rate({first}), rate(pair)) for _ in range(ROUNDS)], strict=True)
    if not median(one):
        raise BenchError(f"the server answers no recall: {responses[-1]}")
    label = f"Recalls a second on two cores, median of {ROUNDS} rounds"
    report.ratio(label, median(two), median(one), "/s", at_least(1.6))
    report.note(f"a round asks a new server for each namespace once, on {CONNECTIONS} connections")
    if available == pair:
        report.note("on two cores, the server shares them with the load generator")
    if not separate:
        report.note("the two cores are hardware threads of one physical core")
    return responses


def _siblings(core: int) -> set[int]:
    listing = Path(f"/sys/devices/system/cpu/cpu{core}/topology/thread_siblings_list")
    if not listing.exists():
        return {core}
    spans = [[int(end) for end in span.split("-")] for span in listing.read_text().split(",")]
    return {sibling for span in spans for sibling in range(span[0], span[-1] + 1)}
