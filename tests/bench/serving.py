"""Starts `memorandum serve` on loopback, and makes its users' requests."""

import base64
import hmac
import json
import os
import secrets
import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import cycle, islice

from . import Json, load
from .memorandum import Memorandum
from .process import Child, spawn
from .stdio import LIMIT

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
            authorization=f"Bearer {self.token(namespace)}",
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

    def token(self, subject: str) -> str:
        claims = {"iss": "memorandum", "sub": subject, "exp": int(time.time()) + TOKEN_SECONDS}
        parts = ({"alg": "HS256", "typ": "JWT"}, claims)
        signed = ".".join(_base64(json.dumps(part).encode()) for part in parts)
        return f"{signed}.{_base64(hmac.digest(self.secret.encode(), signed.encode(), 'sha256'))}"


@contextmanager
def pinned(cores: set[int]) -> Iterator[None]:
    before = os.sched_getaffinity(0)
    os.sched_setaffinity(0, cores)
    try:
        yield
    finally:
        os.sched_setaffinity(0, before)


@contextmanager
def serve(ours: Memorandum, cores: set[int] | None = None, **settings: str) -> Iterator[Running]:
    with socket.create_server((load.HOST, 0)) as probe:
        port = probe.getsockname()[1]
    secret = secrets.token_hex(32)
    command = ours.command(
        "serve", "--listen", f"{load.HOST}:{port}", MEMORANDUM_JWT_SECRET=secret, **settings
    )
    # The server inherits its affinity, so that it also sizes its thread pools by it.
    with pinned(cores or os.sched_getaffinity(0)), spawn(command, ends_with_input=False) as child:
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
