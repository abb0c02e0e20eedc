"""Start and warm recall on each host, which tests/js/bench.js measures."""

import json
import subprocess
from pathlib import Path

from . import BenchError, folders, report
from .datasets import Collection
from .report import at_most

SCRIPT = Path(__file__).parent.parent / "js" / "bench.js"
NAMES = {"ours": "Our host", "stock_cli": "Stock CLI", "node": "Node", "chromium": "Chromium"}


def run(data: Path, workload: Collection) -> None:
    report.progress("measuring each host")
    with folders.scratch() as folder:
        queries = folder / "queries.txt"
        queries.write_text("\n".join(workload.queries))
        done = subprocess.run(["node", SCRIPT, data, queries], stdout=subprocess.PIPE, check=False)
    if done.returncode:
        raise BenchError(f"{SCRIPT.name} failed")
    hosts = json.loads(done.stdout)["hosts"]
    report.section("Hosts", "ours")
    for host, name in NAMES.items():
        for figure, label in [("start_ms", "start"), ("recall_ms", "warm recall")]:
            target = at_most(3) if (host, figure) == ("chromium", "recall_ms") else None
            values = hosts[host][figure], hosts["ours"][figure]
            report.ratio(f"{name}, {label}, median", *values, "ms", target)
