"""Where downloads, built stores and scratch files go."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


def kept(name: str) -> Path:
    """A folder that outlives the run."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    build = Path(os.environ.get("MEMORANDUM_BUILD_DIR") or cache / "memorandum-build")
    folder = build.resolve() / "bench" / name
    folder.mkdir(parents=True, exist_ok=True)
    return folder


@contextmanager
def scratch() -> Iterator[Path]:
    # The system's temporary folder may be in memory, where a durable write costs nothing.
    with tempfile.TemporaryDirectory(dir=kept("scratch")) as folder:
        yield Path(folder)
