"""Benchmarks and the retrieval evaluation. They drive the built binary from outside, on Linux."""

from typing import Any

type Json = dict[str, Any]


class BenchError(Exception):
    """A measurement cannot be taken, or would not mean what its label says."""
