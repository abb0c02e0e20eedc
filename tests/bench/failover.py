"""Two servers on one PostgreSQL, of which one is killed while many users write to both."""

import json
import os
import random
import re
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, field
from http.client import HTTPConnection, HTTPException
from pathlib import Path

from . import BenchError, Json, folders, load, report
from .datasets import Collection
from .memorandum import Memorandum
from .process import REPLY_SECONDS, Command, spawn
from .report import at_most
from .serving import Running, serve

CLUSTER = Command(["node", str(Path(__file__).with_name("cluster.js"))], os.environ)
CONNECTIONS = 8
# Every text starts with the name of its user.
AUTHOR = re.compile(r"(user-\d+) wrote")


@dataclass
class User:
    name: str
    acknowledged: list[str] = field(default_factory=list)
    replies: list[str] = field(default_factory=list)

    def call(self, server: Running, operation: str, **arguments: object) -> str:
        headers = {"authorization": f"Bearer {server.token(self.name)}"}
        with closing(HTTPConnection(load.HOST, server.port, REPLY_SECONDS)) as connection:
            connection.request("POST", f"/v1/{operation}", json.dumps(arguments), headers)
            response = connection.getresponse()
            reply = response.read().decode()
        if response.status != 200:
            raise server.child.failure(f"answered {operation} with {response.status} {reply}")
        self.replies.append(reply)
        return reply

    def store(self, server: Running, text: str) -> str:
        """Gives the outcome."""
        reply = json.loads(self.call(server, "store", text=f"{self.name} wrote: {text}"))
        self.acknowledged.append(reply["memory"]["id"])
        return str(reply["outcome"])

    def read_back(self, server: Running) -> list[Json]:
        self.call(server, "recall", query="what was written")
        return [json.loads(line) for line in self.call(server, "export").split("\n") if line]

    def others_seen(self) -> int:
        return sum(author != self.name for author in AUTHOR.findall("".join(self.replies)))


def run(binary: Path, workload: Collection, count: int) -> None:
    report.section(f"Failover: {count:,} users on two servers and one PostgreSQL")
    users = [User(f"user-{number}") for number in range(count)]
    with folders.scratch() as home, spawn(CLUSTER) as cluster:
        ours = Memorandum(binary, cluster.receive()["url"])
        with (
            serve(ours, HOME=str(home)) as doomed,
            serve(ours, HOME=str(home)) as survivor,
            ThreadPoolExecutor(CONNECTIONS) as pool,
        ):
            outcomes = _write(pool, users, workload.texts, doomed, survivor)
            exports = list(pool.map(lambda user: user.read_back(survivor), users))

    pairs = list(zip(users, exports, strict=True))
    lost = sum(len(set(user.acknowledged) - {row["id"] for row in rows}) for user, rows in pairs)
    twice = sum(len(rows) - len({row["text"] for row in rows}) for rows in exports)
    for label, value in (
        (f"Lost, of {outcomes.total():,} acknowledged writes", lost),
        ("Writes that another user saw", sum(user.others_seen() for user in users)),
        ("Writes that were stored twice", twice),
    ):
        report.figure(label, value, target=at_most(0), digits=0)
    report.note(f"by outcome: {dict(outcomes)}")


def _write(
    pool: ThreadPoolExecutor,
    users: list[User],
    texts: list[str],
    doomed: Running,
    survivor: Running,
) -> Counter[str]:
    """Each user writes to each server. What the dead one does not answer goes to the other."""
    rng = random.Random(1)
    writes = [
        (user, server, text)
        for user in users
        for server, text in zip((doomed, survivor), rng.sample(texts, 2), strict=True)
    ]
    rng.shuffle(writes)

    def write(position: int) -> str:
        user, server, text = writes[position]
        if position == len(writes) // 2:
            doomed.child.kill()
        try:
            return user.store(server, text)
        except ConnectionRefusedError:
            return f"refused, then {user.store(survivor, text)}"
        except (ConnectionError, HTTPException):
            return f"cut off, then {user.store(survivor, text)}"

    outcomes = Counter(pool.map(write, range(len(writes))))
    if doomed.child.is_running():
        raise BenchError("the server that was killed still runs")
    return outcomes
