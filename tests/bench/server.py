"""`memorandum serve` on loopback: memory with many namespaces, and throughput on two cores."""

import base64
import hmac
import json
import os
import secrets
import socket
import sqlite3
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from itertools import cycle, islice
from pathlib import Path
from statistics import median

from . import BenchError, Json, folders, load, recombine, report
from .datasets import Collection, json_lines
from .memorandum import Memorandum
from .process import Child, spawn
from .report import at_least, at_most
from .stdio import LIMIT

NAMESPACES = 1_000
MEMORIES = 100
CONNECTIONS = 8
PASSES = 2
ROUNDS = 3
WARM_UP = 50
RESPONSES_PER_SAMPLE = 20
START_SECONDS = 60
TOKEN_SECONDS = 3_600


@dataclass(frozen=True)
class Running:
    child: Child
    port: int
    secret: str

    def post(self, namespace: str, operation: str, body: bytes, kind: str = "json") -> bytes:
        return load.request(
            self.port,
            f"POST /v1/{operation}",
            body,
            authorization=f"Bearer {self._token(namespace)}",
            content_type=f"application/{kind}",
        )

    def recalls(self, namespaces: list[str], queries: Iterator[str], count: int) -> list[bytes]:
        return [
            self.post(name, "recall", json.dumps({"query": next(queries), "limit": LIMIT}).encode())
            for name in islice(cycle(namespaces), count)
        ]

    def ask(self, request: bytes) -> Json:
        (response,), _ = load.send(self.port, [request])
        if response.status != 200:
            raise self.child.failure(f"answered {response}")
        reply: Json = json.loads(response.body)
        return reply

    def _token(self, subject: str) -> str:
        claims = {"iss": "memorandum", "sub": subject, "exp": int(time.time()) + TOKEN_SECONDS}
        parts = ({"alg": "HS256", "typ": "JWT"}, claims)
        signed = ".".join(_base64(json.dumps(part).encode()) for part in parts)
        return f"{signed}.{_base64(hmac.digest(self.secret.encode(), signed.encode(), 'sha256'))}"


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
    with _serve(ours) as server:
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
    with _serve(ours) as server:
        counts = server.ask(server.post(namespaces[-1], "health", b"{}"))["counts"]
    if counts["current"] != len(memories):
        raise BenchError(f"a namespace should hold {len(memories)} memories, and has {counts}")


def _memory(ours: Memorandum, namespaces: list[str], queries: Iterator[str]) -> list[load.Response]:
    with _serve(ours) as server:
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
        with _serve(ours, cores) as server, _pinned(available - cores or available):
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


@contextmanager
def _pinned(cores: set[int]) -> Iterator[None]:
    before = os.sched_getaffinity(0)
    os.sched_setaffinity(0, cores)
    try:
        yield
    finally:
        os.sched_setaffinity(0, before)


@contextmanager
def _serve(ours: Memorandum, cores: set[int] | None = None) -> Iterator[Running]:
    with socket.create_server((load.HOST, 0)) as probe:
        port = probe.getsockname()[1]
    secret = secrets.token_hex(32)
    command = ours.command("serve", "--listen", f"{load.HOST}:{port}", MEMORANDUM_JWT_SECRET=secret)
    # The server inherits its affinity, so that it also sizes its thread pools by it.
    with _pinned(cores or os.sched_getaffinity(0)), spawn(command, ends_with_input=False) as child:
        _await_health(child, port)
        yield Running(child, port, secret)


def _await_health(child: Child, port: int) -> None:
    deadline = time.monotonic() + START_SECONDS
    while child.is_running() and time.monotonic() < deadline:
        with suppress(ConnectionError):
            (response,), _ = load.send(port, [load.request(port, "GET /healthz")])
            if response.status == 200:
                return
        time.sleep(0.05)
    raise child.failure("did not become healthy")


def _base64(data: bytes) -> str:
    return base64.urlsafe_b64encode(data).rstrip(b"=").decode()
