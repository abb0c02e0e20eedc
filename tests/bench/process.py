"""Child processes: their lifetime, their memory, and JSON Lines over their pipes."""

import json
import os
import select
import subprocess
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from . import BenchError, Json
from .report import MEGABYTE

REPLY_SECONDS = 300
EXIT_SECONDS = 10


@dataclass(frozen=True)
class Command:
    arguments: Sequence[str]
    environment: Mapping[str, str]
    folder: Path | None = None


class Child:
    def __init__(self, process: subprocess.Popen[bytes], log: IO[bytes]) -> None:
        assert process.stdin and process.stdout
        self._process = process
        self._input = process.stdin
        self._output = process.stdout.fileno()
        self._log = log
        self._unread = b""

    def send(self, message: Json) -> None:
        try:
            self._input.write(json.dumps(message).encode() + b"\n")
            self._input.flush()
        except BrokenPipeError:
            raise self.failure("stopped reading") from None

    def receive(self, seconds: int = REPLY_SECONDS) -> Json:
        while b"\n" not in self._unread:
            if not select.select([self._output], [], [], seconds)[0]:
                raise self.failure(f"was silent for {seconds} s")
            chunk = os.read(self._output, 1 << 16)
            if not chunk:
                raise self.failure("closed its output")
            self._unread += chunk
        line, _, self._unread = self._unread.partition(b"\n")
        try:
            message: Json = json.loads(line)
        except ValueError:
            raise self.failure(f"wrote a line that is not JSON, {line[:200]!r}") from None
        return message

    def is_running(self) -> bool:
        return self._process.poll() is None

    def kill(self) -> None:
        self._process.kill()

    def failure(self, what: str) -> BenchError:
        log = self._log.fileno()
        tail = os.pread(log, 2000, max(0, os.fstat(log).st_size - 2000)).decode(errors="replace")
        return BenchError(f"{self._process.args!r} {what}\n{tail}".rstrip())

    def peak_rss(self) -> float:
        """Megabytes, as is `pss`, summed over the process and its live descendants."""
        return self._megabytes("status", "VmHWM:")

    def pss(self) -> float:
        return self._megabytes("smaps_rollup", "Pss:")

    def _megabytes(self, file: str, field: str) -> float:
        kibibytes = 0
        for pid in _tree(self._process.pid):
            with suppress(FileNotFoundError, ProcessLookupError):
                lines = Path(f"/proc/{pid}/{file}").read_text().splitlines()
                kibibytes += sum(int(line.split()[1]) for line in lines if line.startswith(field))
        if not kibibytes:
            raise self.failure(f"has no {field} in /proc")
        return kibibytes * 1024 / MEGABYTE


@contextmanager
def spawn(command: Command, *, ends_with_input: bool = True) -> Iterator[Child]:
    with tempfile.TemporaryFile() as log:
        process = subprocess.Popen(
            command.arguments,
            env=command.environment,
            cwd=command.folder,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=log,
        )
        try:
            yield Child(process, log)
        finally:
            if not ends_with_input:
                process.terminate()
            try:
                process.communicate(timeout=EXIT_SECONDS)
            except subprocess.TimeoutExpired:
                process.kill()
                process.wait()


def milliseconds_since(start: float) -> float:
    return (time.perf_counter() - start) * 1000


def _tree(root: int) -> list[int]:
    pids = [root]
    for pid in pids:
        for listing in Path(f"/proc/{pid}/task").glob("*/children"):
            with suppress(FileNotFoundError, ProcessLookupError):
                pids.extend(map(int, listing.read_text().split()))
    return pids
