"""A new Python process up to its first recall, beside the peer's launch on the same memories."""

import time
from pathlib import Path
from statistics import median

from . import BenchError, datasets, folders, report
from .process import Command, milliseconds_since, spawn
from .stdio import LAUNCHES, LIMIT

FILL = """
import json, memorandum
with memorandum.open("store") as m, open("data.jsonl", encoding="utf-8") as lines:
    print(json.dumps(m.import_lines(lines)))
"""
RECALL = f"""
import json, sys, memorandum
with memorandum.open("store") as m:
    print(json.dumps(m.recall(query=sys.argv[1], limit={LIMIT})), flush=True)
"""


def run(python: Path, workload: datasets.Collection, peer_launch: float) -> None:
    report.progress("measuring the Python package")
    launch = _median_launch(str(python.absolute()), workload)
    report.section("The Python package", "peer")
    report.ratio("Launch to first recall, median", launch, peer_launch, "ms", report.at_most(0.25))


def _median_launch(python: str, workload: datasets.Collection) -> float:
    """As for the peer, the interpreter's start counts, and an extra launch warms the page cache."""
    with folders.scratch() as folder:
        (folder / "data.jsonl").write_bytes(datasets.json_lines(workload.memories))
        environment = {"HOME": str(folder)}
        with spawn(Command([python, "-c", FILL], environment, folder)) as child:
            if child.receive()["refused"]:
                raise BenchError("some of the memories were refused")
        times, hits = [], 0
        for query in workload.queries[: 1 + LAUNCHES]:
            start = time.perf_counter()
            with spawn(Command([python, "-c", RECALL, query], environment, folder)) as child:
                hits += len(child.receive()["results"])
                times.append(milliseconds_since(start))
    if not hits:
        raise BenchError("no first recall found anything")
    return median(times[1:])
