"""Memorandum beside mcp-memory-service over MCP stdio, on the same data."""

from dataclasses import dataclass
from pathlib import Path
from statistics import mean

from . import folders, memory_service, report, stdio
from .datasets import Collection
from .memorandum import Memorandum
from .report import at_most


@dataclass(frozen=True)
class Figures:
    launch: float
    store: float
    recall: float
    peak_rss: float
    right_found: float | None
    """Recall@10 in percent, where the right memories are known."""


def measure_peer(workload: Collection) -> Figures:
    report.progress(f"measuring {memory_service.NAME}")
    with folders.scratch() as home:
        service = memory_service.MemoryService(home)
        figures = _measure(service, workload)
        service.check_model()
    return figures


def run(binary: Path, workload: Collection, peer: Figures) -> None:
    with folders.scratch() as folder:
        ours = _measure(Memorandum(binary, folder / "store.db"), workload)
    report.section(f"Beside {memory_service.NAME}", "peer")
    report.ratio("Launch to first recall, median", ours.launch, peer.launch, "ms")
    report.ratio("Recall, median", ours.recall, peer.recall, "ms", at_most(0.5))
    report.ratio("Durable store, median", ours.store, peer.store, "ms", at_most(1.25))
    report.ratio("Peak RSS", ours.peak_rss, peer.peak_rss, "MB", at_most(1 / 3))
    if ours.right_found is not None and peer.right_found:
        report.ratio(f"Recall@{stdio.LIMIT}", ours.right_found, peer.right_found, "%")
    timed = len(workload.queries) - stdio.UNTIMED_QUERIES
    report.note(
        f"{len(set(workload.texts)):,} stores, {timed:,} recalls and {stdio.LAUNCHES} launches "
        "each, with no query repeated"
    )
    report.note("a vector that the peer stored was checked against the f32 model")
    report.note("the peer keeps its default, synchronous=NORMAL, which does not sync each commit")


def _measure(server: stdio.Server, workload: Collection) -> Figures:
    texts = workload.texts
    # The peer refuses a text that it already has.
    memories = list({memory["text"]: memory for memory in workload.memories}.values())
    with stdio.connect(server) as client:
        store = client.median_store(memories)
        recall, found = client.median_recall(workload.queries)
        peak_rss = client.child.peak_rss()
    shares = [
        mean(texts[index].strip() in found[question.query] for index in question.right)
        for question in workload.questions
        if question.right and question.query in found
    ]
    launch = stdio.median_launch(server, workload.queries)
    return Figures(launch, store, recall, peak_rss, 100 * mean(shares) if shares else None)
