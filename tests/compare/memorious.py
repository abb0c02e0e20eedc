"""One script of calls against memorious-mcp and against `memorandum mcp --tools memorious`.

It fails on any difference that docs/migrating.md does not list, and on a listed one that is gone.
Run it with the Python of an environment that has requirements.txt:

    PYTHONPATH=tests python -m compare.memorious dist/memorandum
"""

import argparse
import json
import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from bench import Json, folders, model
from bench.process import Child, Command, spawn

TIMESTAMP = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d{6})?\+00:00")
# Our weights and vectors are int8.
DISTANCE_TOLERANCE = 0.05
# In two halves, so that secret scanners leave this file alone.
SECRET = "ghp_" + "Zq3vK8mN2xR7tY5wB9cD4fH6jL1pS0aE3gU8"

JAZZ = {"key": "likes jazz", "value": "Enjoys piano trios."}
HOME = {"key": "lives in lyon", "value": "Near the Croix-Rousse market."}
MOVED = {"key": "lives in lyon", "value": "Moved across the river to Gerland."}
FOOD = {"key": "pref cuisine italian", "value": "Fresh pasta;\nno anchovies."}
CAFE = {"key": "café order", "value": "Un allongé, sans sucre ☕"}
WIFE = {"key": "wife birthday", "value": "3 March"}
HUSBAND = {"key": "husband birthday", "value": "9 July"}
MISC = {"key": "misc note", "value": "The spare bicycle pump is in the cellar."}
TOKEN = {"key": "github token", "value": SECRET}
BLANK = {"key": "plays the oboe", "value": ""}


@dataclass(frozen=True)
class Departure:
    """The two outcomes of a step where they are meant to differ."""

    name: str
    theirs: object
    ours: object


@dataclass(frozen=True)
class Step:
    tool: str
    arguments: Json
    departure: Departure | None = None


def recall(key: str, top_k: int = 1, departure: Departure | None = None) -> Step:
    return Step("recall", {"key": key, "top_k": top_k}, departure)


def forget(key: str, top_k: int = 1, departure: Departure | None = None) -> Step:
    return Step("forget", {"key": key, "top_k": top_k}, departure)


def results(*facts: Json) -> Json:
    return {"results": [{"id": fact["key"], **fact} for fact in facts]}


def deleted(*facts: Json) -> Json:
    return {"deleted_ids": sorted(fact["key"] for fact in facts)}


ERROR = "an error"

SCRIPT = [
    Step("recall", {"key": "anything"}),
    Step("forget", {"key": "anything"}),
    Step("store", JAZZ),
    recall("tyre pressure", 1, Departure("unrelated is left out", results(JAZZ), results())),
    *(Step("store", fact) for fact in (HOME, FOOD, CAFE, WIFE, HUSBAND, MISC)),
    *(recall(fact["key"]) for fact in (JAZZ, HOME, FOOD, CAFE, WIFE, HUSBAND, MISC)),
    recall("jazz music"),
    recall("favourite italian cuisine"),
    recall("city of lyon"),
    recall("wife birthday", 2),
    recall("husband's birthday", 2),
    Step("recall", {"key": "likes jazz", "top_k": "1"}),
    recall("likes jazz", 0),
    forget("likes jazz", -1),
    Step("recall", {}),
    Step("store", {"key": "no value"}),
    Step("store", JAZZ | {"colour": "red"}),
    Step("store", JAZZ),
    recall("spare italian pump", 1, Departure("values are searched", results(FOOD), results(MISC))),
    Step("store", MOVED),
    recall(HOME["key"], 1, Departure("storing again updates", results(HOME), results(MOVED))),
    forget(HOME["key"]),
    forget("Like Jazz"),
    forget(WIFE["key"], 2, Departure("neighbours stay", deleted(WIFE, HUSBAND), deleted(WIFE))),
    forget("pref cuisine french", 1, Departure("near misses stay", deleted(FOOD), deleted())),
    recall(CAFE["key"]),
    Step("store", TOKEN, Departure("secrets are refused", {"id": TOKEN["key"]}, ERROR)),
    Step("store", BLANK, Departure("blanks are refused", {"id": BLANK["key"]}, ERROR)),
]


class Session:
    def __init__(self, child: Child) -> None:
        self._child = child
        self._last_id = 0
        client = {"name": "compare", "version": "1"}
        greeting = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}
        self._request("initialize", greeting)
        child.send({"jsonrpc": "2.0", "method": "notifications/initialized"})

    def signatures(self) -> Json:
        """Each tool's arguments: their type, default and whether they are required."""
        return {
            tool["name"]: {
                name: (shape["type"], shape.get("default"), name in tool["inputSchema"]["required"])
                for name, shape in tool["inputSchema"]["properties"].items()
            }
            for tool in self._request("tools/list", {})["tools"]
        }

    def call(self, step: Step) -> Json | None:
        """The reply, or None for an error."""
        result = self._request("tools/call", {"name": step.tool, "arguments": step.arguments})
        if result.get("isError"):
            return None
        (block,) = result["content"]
        reply: Json = json.loads(block["text"])
        if reply != result.get("structuredContent"):
            raise self._child.failure(f"gave text and structured content that differ: {result}")
        return reply

    def _request(self, method: str, params: Json) -> Json:
        self._last_id += 1
        self._child.send(
            {"jsonrpc": "2.0", "id": self._last_id, "method": method, "params": params}
        )
        # The original also sends log notifications.
        while "method" in (reply := self._child.receive()):
            pass
        if "result" not in reply:
            raise self._child.failure(f"answered {method} with {reply}")
        result: Json = reply["result"]
        return result


@contextmanager
def original(home: Path) -> Iterator[Session]:
    files = home / ".cache/chroma/onnx_models/all-MiniLM-L6-v2/onnx"
    files.mkdir(parents=True)
    (files / "model.onnx").symlink_to(model.fetch(model.WEIGHTS))
    (files / "tokenizer.json").symlink_to(model.fetch(model.TOKENIZER))
    # Chroma reads none of these, but downloads the model again if one is missing.
    for name in ("config.json", "special_tokens_map.json", "tokenizer_config.json", "vocab.txt"):
        (files / name).touch()
    environment = {
        "PATH": os.environ.get("PATH", os.defpath),
        "HOME": str(home),
        "ANONYMIZED_TELEMETRY": "False",
        "FASTMCP_CHECK_FOR_UPDATES": "off",
    }
    program = Path(sys.executable).with_name("memorious-mcp")
    with spawn(Command([str(program)], environment, home)) as child:
        yield Session(child)


@contextmanager
def memorandum(binary: Path, folder: Path) -> Iterator[Session]:
    words = [str(binary), "--store", str(folder / "store.db"), "mcp", "--tools", "memorious"]
    with spawn(Command(words, os.environ, folder)) as child:
        yield Session(child)


def outcome(reply: Json | None) -> object:
    """A reply without what cannot be equal: times, exact distances and the order of deletion."""
    if reply is None:
        return ERROR
    if "deleted_ids" in reply:
        return reply | {"deleted_ids": sorted(reply["deleted_ids"])}
    if "results" not in reply:
        return reply
    hits = [dict(hit) for hit in reply["results"]]
    for hit in hits:
        del hit["distance"]
        if TIMESTAMP.fullmatch(hit["timestamp"]):
            del hit["timestamp"]
    return reply | {"results": hits}


def differences(step: Step, theirs: Json | None, ours: Json | None) -> Iterator[str]:
    if ours and step.tool == "forget" and not isinstance(ours.pop("candidates", None), list):
        yield "ours has no `candidates`"
    seen = (outcome(theirs), outcome(ours))
    if step.departure:
        if seen != (step.departure.theirs, step.departure.ours):
            yield f"not as listed: theirs {seen[0]}, ours {seen[1]}"
    elif seen[0] != seen[1]:
        yield f"theirs {seen[0]}, ours {seen[1]}"
    elif theirs and ours and step.tool == "recall":
        # No query here is nearer to a value than to its key, so the distances must agree.
        for their_hit, our_hit in zip(theirs["results"], ours["results"], strict=True):
            if abs(their_hit["distance"] - our_hit["distance"]) > DISTANCE_TOLERANCE:
                yield f"theirs {their_hit}, ours {our_hit}"


def main() -> int:
    parser = argparse.ArgumentParser(description="Compare Memorandum with memorious-mcp.")
    parser.add_argument("binary", type=Path, help="the memorandum program")
    binary: Path = parser.parse_args().binary.resolve()
    failures = 0

    def report(what: str, problems: list[str], departure: str | None) -> None:
        nonlocal failures
        failures += bool(problems)
        verdict = "DIFFERS" if problems else "departs" if departure else "same"
        print(f"{verdict:8}{what}" + (f"  ({departure})" if departure else ""))
        for problem in problems:
            print(f"{'':8}{problem}")

    with folders.scratch() as home, original(home) as theirs, memorandum(binary, home) as ours:
        expected, listed = theirs.signatures(), ours.signatures()
        expected["store"]["allow_sensitive"] = ("boolean", None, False)
        problems = [] if listed == expected else [f"expected {expected}, ours {listed}"]
        report("tools/list", problems, "store takes allow_sensitive")
        for step in SCRIPT:
            problems = list(differences(step, theirs.call(step), ours.call(step)))
            name = step.departure.name if step.departure else None
            report(f"{step.tool} {step.arguments}", problems, name)
    print(f"{failures} of {len(SCRIPT) + 1} steps differ in a way that is not listed")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
