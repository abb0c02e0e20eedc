"""Long-term memory for AI agents, in a folder, with no server and no key.

with memorandum.open("memories") as m:
    m.store(text="My sister plays the cello")
    m.recall(query="musical relatives")
"""

from ._store import AsyncStore, Store, open, open_async
from ._transfer import ImportResult
from .errors import (
    AlreadySupersededError,
    InternalError,
    InvalidInputError,
    MemorandumError,
    NotFoundError,
    SensitiveContentError,
    TooLargeError,
    UnavailableError,
)

__all__ = [
    "AlreadySupersededError",
    "AsyncStore",
    "ImportResult",
    "InternalError",
    "InvalidInputError",
    "MemorandumError",
    "NotFoundError",
    "SensitiveContentError",
    "Store",
    "TooLargeError",
    "UnavailableError",
    "open",
    "open_async",
]
