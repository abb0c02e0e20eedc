"""An HTTP load generator light enough to share its cores with the server under test."""

import re
import selectors
import socket
import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass

from . import BenchError
from .process import REPLY_SECONDS

HOST = "127.0.0.1"
CONTENT_LENGTH = re.compile(rb"\r\ncontent-length: *(\d+)", re.IGNORECASE)


@dataclass(frozen=True)
class Response:
    status: int
    body: bytes


def request(port: int, target: str, body: bytes = b"", **headers: str) -> bytes:
    """`target` is the method and the path."""
    lines = [f"{target} HTTP/1.1", f"host: {HOST}:{port}", f"content-length: {len(body)}"]
    lines += [f"{name.replace('_', '-')}: {value}" for name, value in headers.items()]
    return "\r\n".join([*lines, "", ""]).encode() + body


def send(
    port: int,
    requests: list[bytes],
    connections: int = 1,
    on_response: Callable[[int], None] | None = None,
) -> tuple[list[Response], float]:
    """Keeps one request in flight on each connection. Gives the responses and the seconds taken."""
    responses: list[Response] = []
    waiting = iter(requests)
    with ExitStack() as stack:
        selector = stack.enter_context(selectors.DefaultSelector())
        sockets = {}
        for _ in range(min(connections, len(requests))):
            connection = stack.enter_context(socket.create_connection((HOST, port)))
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            selector.register(connection, selectors.EVENT_READ, bytearray())
            sockets[connection.fileno()] = connection
        start = time.perf_counter()
        for connection in sockets.values():
            connection.sendall(next(waiting))
        while len(responses) < len(requests):
            ready = selector.select(REPLY_SECONDS)
            if not ready:
                raise BenchError(f"the server was silent for {REPLY_SECONDS} s")
            for key, _ in ready:
                connection = sockets[key.fd]
                if response := _read(connection, key.data):
                    responses.append(response)
                    if following := next(waiting, None):
                        connection.sendall(following)
                    else:
                        selector.unregister(connection)
                    if on_response:
                        on_response(len(responses))
        return responses, time.perf_counter() - start


def _read(connection: socket.socket, unread: bytearray) -> Response | None:
    chunk = connection.recv(1 << 16)
    if not chunk:
        raise BenchError("the server closed a connection without answering")
    unread += chunk
    head, separator, body = unread.partition(b"\r\n\r\n")
    if not separator:
        return None
    length = CONTENT_LENGTH.search(head)
    if not length:
        raise BenchError(f"a response has no Content-Length: {bytes(head)!r}")
    if len(body) < int(length[1]):
        return None
    unread.clear()
    return Response(int(head.split(maxsplit=2)[1]), bytes(body))
