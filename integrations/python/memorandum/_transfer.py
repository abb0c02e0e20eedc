"""Import and export, each of which is many calls to the component."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import Literal, TypedDict

from ._guest import Guest
from .errors import InvalidInputError, UnavailableError

REQUEST_BYTES = 4 << 20
TOO_LARGE = "a request is at most 4 MiB; send less"
# About a second of embedding, so that other threads get a turn.
BATCH_LINES = 64
BATCH_BYTES = 512 << 10

Verdict = Literal["imported", "duplicate", "skipped", "refused"]


class Note(TypedDict):
    line: int
    verdict: Verdict
    note: str


class ImportResult(TypedDict):
    imported: int
    duplicate: int
    skipped: int
    refused: int
    notes: list[Note]


def import_lines(
    guest: Guest, within: str | None, lines: Iterable[str], dry_run: bool
) -> ImportResult:
    result = ImportResult(imported=0, duplicate=0, skipped=0, refused=0, notes=[])
    number = 0
    for batch, size in _batches(lines):
        if size > REQUEST_BYTES:
            reports = [{"verdict": "refused", "note": TOO_LARGE}]
        else:
            request = {"lines": batch, "embedded": None, "dry-run": bool(dry_run), "within": within}
            reports = guest.call("transfer", "import-lines", request)
        for report in reports:
            number += 1
            verdict: Verdict = report["verdict"]  # type: ignore[assignment]
            result[verdict] += 1
            if report["note"]:
                result["notes"].append(Note(line=number, verdict=verdict, note=report["note"]))
    return result


def _batches(lines: Iterable[str]) -> Iterator[tuple[list[dict[str, object]], int]]:
    """A line's id may be derived from its occurrence in the whole file, which no batch can count.

    A line that is too long for a batch gets one to itself.
    """
    if isinstance(lines, str):
        lines = lines.removesuffix("\n").split("\n") if lines else []
    seen: Counter[str] = Counter()
    batch: list[dict[str, object]] = []
    size = 0
    for number, given in enumerate(lines, 1):
        try:
            line = given.removeprefix("\ufeff").strip(" \t\r\n")
            length = len(line.encode())
        except (AttributeError, TypeError, UnicodeError):
            raise InvalidInputError(
                f"Line {number} is not a well-formed str. Earlier lines may have been imported."
            ) from None
        if len(batch) == BATCH_LINES or (batch and size + length > BATCH_BYTES):
            yield batch, size
            batch, size = [], 0
        batch.append({"json": line, "occurrence": seen[line]})
        seen[line] += 1
        size += length
    if batch:
        yield batch, size


def export_lines(
    guest: Guest, within: str | None, on_damaged: Callable[[int], object] | None
) -> Iterator[str]:
    cursor, damaged = None, 0
    while True:
        page = guest.call("transfer", "export-lines", {"cursor": cursor, "within": within})
        yield from (f"{line}\n" for line in page["lines"])
        damaged += page["damaged"]
        if (cursor := page["cursor"]) is None:
            break
    if damaged and on_damaged:
        on_damaged(damaged)
    elif damaged:
        raise UnavailableError(f"{damaged} records are damaged. Pass on_damaged to allow for that.")
