"""How an item is kept as a memory.

The scope is the namespace, the key is the key, the text is what is searched, and the metadata
holds the value.
"""

import json
import re
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any
from urllib.parse import quote, unquote

from langgraph.store.base import get_text_at_path

from ..types import Hit, Memory

ROOT = "langgraph"
MOST_TAGS, FIELD_TAG_LENGTH = 64, 64


def key_for(key: str) -> str:
    """The engine takes an empty key for none."""
    return _escaped(key) or "%"


def scope_for(namespace: tuple[str, ...]) -> str:
    return ".".join([ROOT, *map(_escaped, namespace)])


def text_for(value: Mapping[str, Any], paths: list[str]) -> str:
    return "\n".join(text for path in paths for text in _texts_at(value, path)).strip()


def prefix_tags(namespace: tuple[str, ...]) -> list[str]:
    """A search names a prefix of the namespace, so each prefix is a tag."""
    return [scope_for(namespace[:depth]) for depth in range(len(namespace) + 1)]


def with_field_tags(tags: list[str], value: Mapping[str, Any]) -> list[str]:
    """Short texts are tags too, so that a filter narrows a search before the nearest are picked."""
    fields = [f"#{name}={field}" for name, field in value.items() if isinstance(field, str)]
    return tags + [tag for tag in fields if len(tag) <= FIELD_TAG_LENGTH][: MOST_TAGS - len(tags)]


def metadata_for(value: Mapping[str, Any], *, is_indexed: bool, ttl_seconds: int) -> dict[str, Any]:
    return {
        "value": dict(value),
        "is_indexed": is_indexed,
        "ttl_seconds": ttl_seconds,
        "put_at": datetime.now(UTC).isoformat(),
    }


def is_item(memory: Memory) -> bool:
    """People and other programs can write to the same folder."""
    return "put_at" in memory.get("metadata", {}) and "key" in memory and "scope" in memory


def namespace_of(scope: str) -> tuple[str, ...]:
    return tuple(map(unquote, scope.split(".")[1:]))


def value_of(memory: Memory) -> dict[str, Any]:
    value: dict[str, Any] = memory["metadata"]["value"]
    return value


def score_of(hit: Hit) -> float:
    """The engine raises a memory whose earlier version matches. An item is only what it holds."""
    lent = sum(it["score"] for it in hit["reasons"] if it["signal"] == "replacement")
    return hit["score"] - lent


def fields_of(memory: Memory) -> dict[str, Any]:
    """The arguments of an `Item`. As in `InMemoryStore`, each `put` sets both times."""
    return {
        "namespace": namespace_of(memory["scope"]),
        "key": "" if memory["key"] == key_for("") else unquote(memory["key"]),
        "value": value_of(memory),
        "created_at": memory["metadata"]["put_at"],
        "updated_at": memory["metadata"]["put_at"],
    }


def _escaped(name: str) -> str:
    """The engine trims a name."""
    return re.sub(r"%|\A\s|\s\Z", lambda found: quote(found[0]), name)


def _texts_at(value: Mapping[str, Any], path: str) -> list[str]:
    """People read these too, so a whole value is given as lines and not as JSON."""
    if path != "$":
        return list(get_text_at_path(dict(value), path))
    return [
        f"{name}: {it if isinstance(it, str) else json.dumps(it, ensure_ascii=False, default=str)}"
        for name, it in value.items()
    ]
