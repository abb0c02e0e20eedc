"""The component on one folder, for any thread or fork. Calls take turns, and a trap costs one."""

import os
import threading
from pathlib import Path
from typing import TYPE_CHECKING, Any
from weakref import WeakSet

from ._instance import Instance
from .errors import InternalError, InvalidInputError, MemorandumError, UnavailableError

if TYPE_CHECKING:
    from ._child import ChildInstance

_guests: "WeakSet[Guest]" = WeakSet()
# The process in which wasmtime has started, if it has.
_started_in: int | None = None
# Instances inherited through a fork. They are never freed, as one may have been copied in mid-call.
_inherited: list[object] = []


def absolute(folder: str | os.PathLike[str]) -> Path:
    if not os.fspath(folder):
        raise InvalidInputError("`folder` must be a path that is not empty.")
    return Path(folder).expanduser().absolute()


class Guest:
    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self.folder = absolute(folder)
        self._turn = threading.Lock()
        self._instance: Instance | ChildInstance | None = None
        self._opened: os.stat_result | None = None
        self._is_closed = False
        _guests.add(self)

    def start(self) -> None:
        with self._turn:
            self._ready()

    def call(self, interface: str, name: str, *arguments: object) -> Any:
        with self._turn:
            try:
                return self._ready().call(interface, name, *arguments)
            except BaseException as error:
                # After anything but a refusal, such as Ctrl-C, a reply may still be on its way.
                if isinstance(error, InternalError) or not isinstance(error, MemorandumError):
                    self._drop()
                raise

    def close(self) -> None:
        with self._turn:
            self._is_closed = True
            self._drop()

    def _ready(self) -> "Instance | ChildInstance":
        if self._is_closed:
            raise UnavailableError("The store is closed. Open it again.")
        try:
            _make(self.folder)
            found = self.folder.stat()
        except OSError as error:
            raise UnavailableError(f"Cannot keep a store in {self.folder}: {error}") from error
        # An instance holds on to its folder, even once that is deleted or a backup takes its place.
        if self._opened and not os.path.samestat(found, self._opened):
            self._drop()
        if self._instance is None:
            self._instance, self._opened = _instance_on(str(self.folder)), found
        return self._instance

    def _drop(self) -> None:
        instance, self._instance = self._instance, None
        if instance:
            instance.close()

    def _leave_to_parent(self) -> None:
        _inherited.append(self._instance)
        self._turn, self._instance = threading.Lock(), None


def _after_fork() -> None:
    for guest in _guests:
        guest._leave_to_parent()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)


def _instance_on(folder: str) -> "Instance | ChildInstance":
    global _started_in
    _started_in = _started_in or os.getpid()
    if _started_in == os.getpid():
        return Instance(folder)
    from ._child import ChildInstance

    return ChildInstance(folder)


def _make(folder: Path) -> None:
    """A commit survives a power loss only if the folders above it do."""
    if folder.is_dir():
        return
    if folder.parent != folder:
        _make(folder.parent)
    folder.mkdir(mode=0o700, exist_ok=True)
    if os.name == "posix":
        parent = os.open(folder.parent, os.O_RDONLY)
        try:
            os.fsync(parent)
        finally:
            os.close(parent)
