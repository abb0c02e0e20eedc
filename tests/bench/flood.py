"""One user who floods a server. It is a process of its own, so that it delays no timer.

It reads its orders as a line of JSON, and answers when the flood is on. A second line ends it, and
the answer to that counts the stores by their status.
"""

import asyncio
import json
import random
import resource
import sys
from collections import Counter
from collections.abc import Callable
from contextlib import closing

from . import load

STALLED_HEADERS = 1_000
# Half of the user's places. If stalled bodies took them all, no store would get to the model.
STALLED_BODIES = 32
# More than the other half, so that some are being refused all the time.
WRITERS = 40
TEXT_BYTES = 60_000
PAUSE_SECONDS = 0.1
CUT_OFF = "cut off"


async def _exchange(port: int, request: bytes) -> str:
    """Gives the status."""
    try:
        reader, writer = await asyncio.open_connection(load.HOST, port)
        with closing(writer):
            writer.write(request)
            return (await reader.readline())[9:12].decode() or CUT_OFF
    except ConnectionError:
        return CUT_OFF


async def _repeat(port: int, request: Callable[[], bytes], statuses: Counter[str]) -> None:
    while True:
        status = await _exchange(port, request())
        statuses[status] += 1
        if status != "200":
            await asyncio.sleep(PAUSE_SECONDS)


async def _flood(port: int, token: str, texts: list[str]) -> None:
    rng = random.Random(1)
    count = TEXT_BYTES * len(texts) // len(" ".join(texts).encode())

    def store() -> bytes:
        text = " ".join(rng.choices(texts, k=count)).encode()[:TEXT_BYTES].decode(errors="ignore")
        body = json.dumps({"text": text}).encode()
        return load.request(port, "POST /v1/store", body, authorization=f"Bearer {token}")

    whole = store()
    stores: Counter[str] = Counter()
    tasks = []
    for request, copies, statuses in (
        (lambda: whole[:-1], STALLED_BODIES, Counter[str]()),
        (lambda: whole[:30], STALLED_HEADERS, Counter[str]()),
        (store, WRITERS, stores),
    ):
        for _ in range(copies):
            tasks.append(asyncio.create_task(_repeat(port, request, statuses)))
            await asyncio.sleep(0.001)
    print("{}", flush=True)
    await asyncio.to_thread(sys.stdin.readline)
    for task in tasks:
        if task.done():
            task.result()
    print(json.dumps(stores), flush=True)


if __name__ == "__main__":
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    asyncio.run(_flood(**json.loads(sys.stdin.readline())))
