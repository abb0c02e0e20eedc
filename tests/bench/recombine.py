"""Makes many distinct texts from a few real ones. A longer run extends a shorter one."""

import random
import re
from collections.abc import Callable, Iterator
from datetime import datetime, timedelta
from itertools import islice

from . import BenchError, Json

SEED = 1
THREAD_LENGTH = 20
FIRST_EVENT = datetime(2020, 1, 1)
MOST_REPEATS = 10_000


def memories(texts: list[str], count: int) -> list[Json]:
    """Native rows in dated threads. Each is a real opening and real clauses, of a real length."""
    rng = random.Random(SEED)
    split = [re.split(r"(?<=[.!?,;])\s+", text.strip()) for text in texts]
    openings = [clauses[0] for clauses in split]
    continuations = [clause for clauses in split for clause in clauses[1:]] or openings
    mean_clause = sum(map(len, continuations)) / len(continuations)

    def draw() -> str:
        length = len(rng.choice(texts))
        text = f"{rng.choice(openings)} {rng.choice(continuations)}"
        while len(text) + mean_clause / 2 < length:
            text += f" {rng.choice(continuations)}"
        return text

    rows = []
    for position, text in enumerate(islice(_distinct(draw), count)):
        thread = position // THREAD_LENGTH
        held = FIRST_EVENT + timedelta(hours=8 * thread)
        rows.append({"text": text, "thread": f"part_{thread}", "event_at": f"{held.isoformat()}Z"})
    return rows


def queries(real: list[str]) -> Iterator[str]:
    """The start, middle and end of three real queries."""
    rng = random.Random(SEED)
    split = [query.split() for query in real]

    def third(which: int) -> list[str]:
        words = rng.choice(split)
        return words[len(words) * which // 3 : len(words) * (which + 1) // 3]

    return _distinct(lambda: " ".join(third(0) + third(1) + third(2)))


def _distinct(draw: Callable[[], str]) -> Iterator[str]:
    seen: set[str] = set()
    repeats = 0
    while repeats < MOST_REPEATS:
        text = draw()
        if text in seen:
            repeats += 1
        else:
            seen.add(text)
            repeats = 0
            yield text
    raise BenchError(f"the data yields only {len(seen):,} distinct texts: give it more")
