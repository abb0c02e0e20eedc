"""Prints figures beside their peers and targets."""

import os
import platform
import sys
from dataclasses import dataclass
from pathlib import Path

MEGABYTE = 1_000_000


@dataclass(frozen=True)
class Target:
    bound: float
    is_ceiling: bool

    def verdict(self, value: float) -> str:
        met = value <= self.bound if self.is_ceiling else value >= self.bound
        return "met" if met else "MISSED"

    def __str__(self) -> str:
        return f"{'<=' if self.is_ceiling else '>='} {self.bound:.4g}"


def at_most(bound: float) -> Target:
    return Target(bound, is_ceiling=True)


def at_least(bound: float) -> Target:
    return Target(bound, is_ceiling=False)


def section(title: str, peer: str = "") -> None:
    print()
    _row(f"## {title}", "figure", peer, "ratio" if peer else "", "target", "")


def figure(
    label: str, value: float, unit: str = "", *, target: Target | None = None, digits: int = 2
) -> None:
    _row(label, f"{value:,.{digits}f} {unit}".strip(), "", "", *_judge(target, value))


def ratio(label: str, value: float, peer: float, unit: str, target: Target | None = None) -> None:
    """The target applies to `value / peer`."""
    amounts = (f"{amount:,.2f} {unit}" for amount in (value, peer))
    _row(label, *amounts, f"{value / peer:.3f}", *_judge(target, value / peer))


def note(text: str) -> None:
    print(f"  ({text})", flush=True)


def progress(text: str) -> None:
    print(f"... {text}", file=sys.stderr, flush=True)


def hardware() -> None:
    processor = _field("/proc/cpuinfo", "model name") or platform.machine()
    gibibytes = int(_field("/proc/meminfo", "MemTotal").split()[0]) / 2**20
    print(
        f"Hardware: {processor}, {len(os.sched_getaffinity(0))} logical cores, "
        f"{gibibytes:.1f} GiB, Linux {platform.release()}; "
        f"load average {os.getloadavg()[0]:.2f} at the start. 1 MB is {MEGABYTE:,} bytes."
    )


def _field(file: str, name: str) -> str:
    pairs = (line.partition(":") for line in Path(file).read_text().splitlines())
    return next((value.strip() for key, _, value in pairs if key.strip() == name), "")


def _judge(target: Target | None, value: float) -> tuple[str, str]:
    return (str(target), target.verdict(value)) if target else ("", "")


def _row(*cells: str) -> None:
    print("{:<58} {:>13} {:>13} {:>7} {:>10}  {}".format(*cells).rstrip(), flush=True)
