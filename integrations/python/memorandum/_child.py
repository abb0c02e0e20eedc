"""An instance in a process of its own, for a process that was forked after wasmtime had started.

A fork has none of the threads that wasmtime reads files with, and would wait for them for ever.
"""

import os
import pickle
import signal
import subprocess
import sys
from contextlib import suppress
from typing import Any

from ._instance import Instance
from .errors import InternalError


class ChildInstance:
    def __init__(self, folder: str) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", f"from {__name__} import serve; serve()"],
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        try:
            self._ask(folder)
        except BaseException:
            self.close()
            raise

    def call(self, interface: str, name: str, *arguments: object) -> Any:
        return self._ask((interface, name, *arguments))

    def close(self) -> None:
        self._process.kill()
        self._process.communicate()

    def _ask(self, request: object) -> Any:
        assert self._process.stdin and self._process.stdout
        try:
            self._process.stdin.write(pickle.dumps(request))
            self._process.stdin.flush()
            reply = pickle.load(self._process.stdout)
        except (OSError, EOFError, pickle.UnpicklingError) as error:
            raise InternalError(
                "The store's process stopped, and the outcome is unknown. "
                "The next call starts it afresh."
            ) from error
        if isinstance(reply, Exception):
            raise reply
        return reply


def serve() -> None:
    """The first request is the folder. It ends when its input does."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    instance = None
    with suppress(EOFError, BrokenPipeError):
        while True:
            request, reply = pickle.load(sys.stdin.buffer), None
            try:
                if instance:
                    reply = instance.call(*request)
                else:
                    instance = Instance(request)
            except Exception as error:
                reply = error
            sys.stdout.buffer.write(pickle.dumps(reply))
            sys.stdout.buffer.flush()
