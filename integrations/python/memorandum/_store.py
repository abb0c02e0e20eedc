"""An open store, with blocking methods or with coroutines."""

import json
import os
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from datetime import date, datetime
from typing import Any, Self, TypeVar

from . import _transfer
from ._guest import Guest
from ._operations import AsyncOperations, Operations
from ._transfer import REQUEST_BYTES, TOO_LARGE, ImportResult
from .errors import InvalidInputError, TooLargeError

T = TypeVar("T")


class Store(Operations):
    """Use `open`. Threads may share it, and their calls take turns."""

    def __init__(self, guest: Guest, scope: str | None) -> None:
        if scope is not None and not isinstance(scope, str):
            raise InvalidInputError("`scope` must be a str.")
        self._guest = guest
        self._scope = scope

    def within(self, scope: str | None) -> "Store":
        """The same store for a caller with another scope. Closing either one closes both."""
        return Store(self._guest, scope)

    def call(self, operation: str, arguments: Mapping[str, object]) -> Any:
        """Runs any operation of the JSON API by its name."""
        caller = {"strict": True, "scope": self._scope, "utc_offset": time.localtime().tm_gmtoff}
        request = _as_json(arguments)
        return json.loads(self._guest.call("api", "call", operation, request, json.dumps(caller)))

    def import_lines(self, lines: Iterable[str], *, dry_run: bool = False) -> ImportResult:
        """Adds JSON Lines from an open file, a list or a str. Doing so twice adds nothing twice."""
        return _transfer.import_lines(self._guest, self._scope, lines, dry_run)

    def export_lines(self, *, on_damaged: Callable[[int], object] | None = None) -> Iterator[str]:
        """Every memory with its history, as JSON Lines that end in a line break.

        If records are damaged, it gives the others, and then raises or tells `on_damaged` how many.
        """
        return _transfer.export_lines(self._guest, self._scope, on_damaged)

    def close(self) -> None:
        """Waits for a call that is under way, and frees the model."""
        self._guest.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class AsyncStore(AsyncOperations):
    """Use `open_async`. A call runs in a thread, to its end even if its task is cancelled."""

    def __init__(self, guest: Guest, scope: str | None) -> None:
        self._guest = guest
        self._blocking = Store(guest, scope)

    def within(self, scope: str | None) -> "AsyncStore":
        """The same store for a caller with another scope. Closing either one closes both."""
        return AsyncStore(self._guest, scope)

    async def call(self, operation: str, arguments: Mapping[str, object]) -> Any:
        return await _in_thread(lambda: self._blocking.call(operation, arguments))

    async def import_lines(self, lines: Iterable[str], *, dry_run: bool = False) -> ImportResult:
        return await _in_thread(lambda: self._blocking.import_lines(lines, dry_run=dry_run))

    async def export_lines(self, *, on_damaged: Callable[[int], object] | None = None) -> list[str]:
        return await _in_thread(lambda: list(self._blocking.export_lines(on_damaged=on_damaged)))

    async def close(self) -> None:
        await _in_thread(self._guest.close)

    async def __aenter__(self) -> Self:
        await _in_thread(self._guest.start)
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()


def open(folder: str | os.PathLike[str], *, scope: str | None = None) -> Store:
    """Opens the store in a folder, which is made if need be. Other processes may use it too.

    With a `scope`, it reads that scope and unscoped memories, and writes to that scope.
    """
    guest = Guest(folder)
    store = Store(guest, scope)
    guest.start()
    return store


def open_async(folder: str | os.PathLike[str], *, scope: str | None = None) -> AsyncStore:
    """As `open`, but it does not block: the folder is opened by `async with`, or the first call."""
    return AsyncStore(Guest(folder), scope)


async def _in_thread(work: Callable[[], T]) -> T:
    # Imported late, so that a program that uses only blocking calls starts faster.
    import asyncio

    return await asyncio.to_thread(work)


def _as_json(arguments: Mapping[str, object]) -> str:
    try:
        given = {name: _plain(value) for name, value in arguments.items() if value is not None}
        text = json.dumps(given, allow_nan=False, ensure_ascii=False, separators=(",", ":"))
        size = len(text.encode())
    except UnicodeError:
        raise InvalidInputError("A text has half of a surrogate pair.") from None
    except (TypeError, ValueError, OverflowError, RecursionError) as error:
        raise InvalidInputError(f"An argument cannot be written as JSON: {error}") from None
    # The sandbox's memory never shrinks, so more is refused before it is copied in.
    if size > REQUEST_BYTES:
        raise TooLargeError(TOO_LARGE)
    return text


def _plain(value: object) -> object:
    """A naive datetime is local time in Python, where a text without a zone would mean UTC."""
    if isinstance(value, datetime):
        return value.astimezone().isoformat()
    return value.isoformat() if isinstance(value, date) else value
