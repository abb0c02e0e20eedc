"""What ten times the input costs: a longer text, a longer chain, more tags and more rows."""

import resource
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import date, timedelta
from functools import partial
from itertools import batched, cycle
from pathlib import Path
from statistics import median
from uuid import UUID

from . import BenchError, Json, folders, recombine, report
from .datasets import Collection
from .memorandum import Instance, Memorandum
from .process import milliseconds_since
from .report import at_most

FACTOR = 10
# "About ten times", with room for noise.
TARGET = at_most(1.2 * FACTOR)
REPEATS = 5
IMPORT_REPEATS = 3
# An import that takes longer is not repeated.
LONG_IMPORT_MILLISECONDS = 3_000
TEXT_BYTES = 2_000
QUERY_BYTES = 800
VERSIONS = 200
TAGS = 6
PROSE_ROWS = 50
SHAPED_ROWS = 200
PENDING_ROWS = 25
BACKGROUND = 50
# The model does not read Cyrillic, so its time does not hide that of the rules.
UNREAD = "запись"
KEY = "ключ"

type Times = dict[str, float]
"""Milliseconds, by label."""


def _day(year: int, days: int) -> str:
    return (date(year, 1, 1) + timedelta(days)).isoformat()


# What the row at each position has besides its text.
SHAPES: dict[str, Callable[[int], Json]] = {
    "unrelated": lambda _: {},
    "one thread": lambda _: {"thread": "one"},
    "one key, oldest first": lambda _: {"key": KEY},
    "one key, newest first": lambda at: {"key": KEY, "recorded_at": _day(2020, -at)},
    "one key, a day each": lambda at: {
        "key": KEY,
        "valid_from": _day(2000, at),
        "valid_to": _day(2000, at + 1),
    },
    "all superseding the first": lambda at: (
        {"supersedes": [str(UUID(int=1))]} if at else {"id": str(UUID(int=1))}
    ),
}


def run(binary: Path, workload: Collection) -> None:
    report.section("Scaling: ten times the size", "a tenth")
    _compare(TEXT_BYTES, "bytes", partial(_text, binary, workload))
    _compare(QUERY_BYTES, "bytes", partial(_query, binary, workload))
    _compare(VERSIONS, "versions", partial(_chain, binary))
    _compare(TAGS, "tags", partial(_tags, binary))
    _compare(PROSE_ROWS, "rows", partial(_prose_import, binary, workload))
    for name, shape in SHAPES.items():
        _compare(SHAPED_ROWS, "rows", partial(_shaped_import, binary, name, shape))
    pending = partial(_shaped_import, binary, "one key, pending", _pending)
    _compare(PENDING_ROWS, "rows", pending)
    report.note(f"a call is the median of {REPEATS} to a warm instance")
    report.note("an import is the processor time of the whole command, with its start")
    report.note("chains, tags and imports other than prose use words that the model does not read")


def _compare(size: int, unit: str, measure: Callable[[int], Times]) -> None:
    small, large = measure(size), measure(FACTOR * size)
    for label, value in large.items():
        report.ratio(f"{label}, {FACTOR * size:,} {unit}", value, small[label], "ms", TARGET)


def _text(binary: Path, workload: Collection, size: int) -> Times:
    with _warm(binary, workload.memories[:BACKGROUND]) as instance:
        stores = [_timed(instance, "store", text=text) for text in _cuts(workload.texts, size)]
        recalls = [_timed(instance, "recall", query=query) for query in workload.queries[:REPEATS]]
    return {
        "Store a text": _median(stores, lambda reply: reply["outcome"] == "stored"),
        "Recall among such texts": _median(recalls, _has_hits),
    }


def _query(binary: Path, workload: Collection, size: int) -> Times:
    with _warm(binary, workload.memories[:BACKGROUND]) as instance:
        recalls = [_timed(instance, "recall", query=query) for query in _cuts(workload.texts, size)]
    return {"Recall with a query": _median(recalls, _has_hits)}


def _chain(binary: Path, versions: int) -> Times:
    """Each repeat has a key of its own, since forgetting uses a chain up."""
    keys = [KEY * (1 + repeat) for repeat in range(REPEATS)]
    rows = [{"text": UNREAD, "key": key} for key in keys for _ in range(versions)]
    with _warm(binary, rows) as instance:
        stores = [_timed(instance, "store", text=f"{UNREAD} {key}", key=key) for key in keys]
        gets = [_timed(instance, "get", key=key) for key in keys]
        recalls = [_timed(instance, "recall", query=key) for key in keys]
        forgets = [_timed(instance, "forget", key=key) for key in keys]
    return {
        "Store on a key": _median(stores, lambda reply: reply["outcome"] == "replaced"),
        "Get a key": _median(gets, lambda reply: bool(reply["replaced"])),
        "Recall a key": _median(recalls, _has_hits),
        "Forget a key": _median(forgets, lambda reply: len(reply["deleted_ids"]) == versions + 1),
    }


def _tags(binary: Path, count: int) -> Times:
    tags = [f"tag-{number}" for number in range(count)]
    texts = [f"{UNREAD} {KEY * (1 + repeat)}" for repeat in range(REPEATS)]
    with _warm(binary, [{"text": UNREAD, "tags": tags}] * BACKGROUND) as instance:
        stores = [_timed(instance, "store", text=text, tags=tags) for text in texts]
        recalls = [_timed(instance, "recall", query=text, tags=tags) for text in texts]
    return {
        "Store": _median(stores, lambda reply: len(reply["memory"]["tags"]) == count),
        "Recall, filtered": _median(recalls, _has_hits),
    }


def _prose_import(binary: Path, workload: Collection, count: int) -> Times:
    return {"Import: prose": _import(binary, recombine.memories(workload.texts, count))}


def _shaped_import(binary: Path, name: str, shape: Callable[[int], Json], count: int) -> Times:
    rows = [{"text": UNREAD, **shape(at)} for at in range(count)]
    return {f"Import: {name}": _import(binary, rows)}


def _pending(at: int) -> Json:
    return {"key": KEY, "valid_from": _day(2100, at)}


def _import(binary: Path, rows: list[Json]) -> float:
    times = []
    for _ in range(IMPORT_REPEATS):
        with folders.scratch() as folder:
            ours = Memorandum(binary, folder / "store.db")
            start = _processor_milliseconds()
            ours.import_all(rows)
            times.append(_processor_milliseconds() - start)
        if times[-1] > LONG_IMPORT_MILLISECONDS:
            break
    return median(times)


def _processor_milliseconds() -> float:
    """Of ended children. Wall time would favour a long import, which fills more cores."""
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return (usage.ru_utime + usage.ru_stime) * 1000


def _cuts(texts: list[str], size: int) -> list[str]:
    """Stretches of the texts, of at most `size` bytes. The numbers keep them distinct."""
    stretches = batched(cycle(f"{' '.join(texts)} ".encode()), size - len("1. "))
    return [
        f"{number}. {bytes(stretch).decode(errors='ignore')}"
        for number, stretch in zip(range(REPEATS), stretches, strict=False)
    ]


@contextmanager
def _warm(binary: Path, rows: list[Json]) -> Iterator[Instance]:
    with folders.scratch() as folder:
        ours = Memorandum(binary, folder / "store.db")
        ours.import_all(rows)
        with ours.instance() as instance:
            instance.warm_up()
            yield instance


def _timed(instance: Instance, operation: str, **arguments: object) -> tuple[Json, float]:
    start = time.perf_counter()
    reply = instance.call(operation, **arguments)
    return reply, milliseconds_since(start)


def _has_hits(reply: Json) -> bool:
    return bool(reply["results"])


def _median(calls: list[tuple[Json, float]], did_the_work: Callable[[Json], bool]) -> float:
    for reply, _ in calls:
        if not did_the_work(reply):
            raise BenchError(f"a call did not do what was to be timed: {str(reply)[:300]}")
    return median(milliseconds for _, milliseconds in calls)
