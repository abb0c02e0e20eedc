"""A store for LangGraph, in a folder."""

import asyncio
import math
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import islice
from typing import Any, Self

from langgraph.store import base

from .._query import is_blank, shortened
from .._store import open
from ..errors import AlreadySupersededError, InvalidInputError, NotFoundError
from ..types import Memory
from . import _filters, _items
from ._items import ROOT, is_item, key_for, scope_for

__all__ = ["MemorandumStore"]

# The most that one call lists, and that one call forgets.
PAGE, FORGOTTEN_AT_ONCE = 100, 1000
# An item's earlier values are erased once there are this many. Each one slows a read of the item,
# but each erasure rewrites the folder.
EARLIER_VALUES = 32


class MemorandumStore(base.BaseStore):
    """`fields` are the paths within a value that are searched: all of it, unless given."""

    supports_ttl = True

    def __init__(
        self,
        folder: str | os.PathLike[str],
        *,
        fields: list[str] | None = None,
        ttl: base.TTLConfig | None = None,
        allow_secret: bool = False,
    ) -> None:
        if isinstance(fields, str):
            raise InvalidInputError(f"`fields` must be a list, such as [{fields!r}].")
        self._memories = open(folder)
        self._fields = ["$"] if fields is None else fields
        self._allow_secret = allow_secret
        self.ttl_config = ttl

    def batch(self, ops: Iterable[base.Op]) -> list[base.Result]:
        """As in LangGraph's own stores, the reads of a batch do not see its writes."""
        ops = list(ops)
        for op in ops:
            base.validate_op_namespace(op)
        results = [self._read(op) for op in ops]
        for op in ops:
            if isinstance(op, base.PutOp) and op.value is not None:
                self._put(op, op.value)
            elif isinstance(op, base.PutOp):
                self._delete(op)
        return results

    async def abatch(self, ops: Iterable[base.Op]) -> list[base.Result]:
        return await asyncio.to_thread(self.batch, list(ops))

    def close(self) -> None:
        self._memories.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _read(self, op: base.Op) -> base.Result:
        match op:
            case base.GetOp():
                held, _ = self._versions(op)
                return held and base.Item(**self._item(held, op.refresh_ttl))
            case base.SearchOp():
                found = (
                    (memory, score)
                    for memory, score in self._candidates(op)
                    if _filters.has_fields(_items.value_of(memory), op.filter or {})
                )
                return [
                    base.SearchItem(**self._item(memory, op.refresh_ttl), score=score)
                    for memory, score in islice(found, op.offset, op.offset + op.limit)
                ]
            case base.ListNamespacesOp():
                return self._namespaces(op)
            case base.PutOp():
                return None
        raise ValueError(f"Unknown operation type: {type(op)}")

    def _versions(self, op: base.GetOp | base.PutOp) -> tuple[Memory | None, list[Memory]]:
        """The item as it is, and as it was."""
        scope, key = scope_for(op.namespace), key_for(op.key)
        try:
            found = self._memories.within(scope).get(key=key)
        except NotFoundError:
            return None, []
        versions = [
            it
            for it in (found["memory"], *found["replaced"])
            if is_item(it) and (it["scope"], it["key"]) == (scope, key)
        ]
        held = next((it for it in versions if it["status"] == "current"), None)
        return held, [it for it in versions if it is not held]

    def _candidates(self, op: base.SearchOp) -> Iterator[tuple[Memory, float | None]]:
        """What is related to the query, from the best, and then the rest, from the newest."""
        tags, ranked, cursor = [scope_for(op.namespace_prefix)], set(), None
        if not is_blank(query := shortened(op.query or "")):
            hits = self._memories.recall(
                query=query,
                tags=_items.with_field_tags(tags, op.filter or {}),
                limit=PAGE,
                current_only=True,
                explain=True,
            )["results"]
            for hit in sorted(hits, key=_items.score_of, reverse=True):
                if is_item(hit) and hit["metadata"]["is_indexed"]:
                    ranked.add(hit["id"])
                    yield hit, _items.score_of(hit)
        while True:
            page = self._memories.recent(tags=tags, limit=PAGE, current_only=True, cursor=cursor)
            rest = (it for it in page["results"] if it["id"] not in ranked and is_item(it))
            yield from ((memory, None) for memory in rest)
            if not (cursor := page.get("cursor")):
                return

    def _namespaces(self, op: base.ListNamespacesOp) -> list[tuple[str, ...]]:
        in_use = (it["name"] for it in self._memories.scopes()["scopes"] if it["current"])
        scopes = (name for name in in_use if name.startswith(f"{ROOT}."))
        namespaces = {
            namespace[: op.max_depth]
            for namespace in map(_items.namespace_of, scopes)
            if all(_filters.is_within(namespace, it) for it in op.match_conditions or ())
        }
        return sorted(namespaces)[op.offset : op.offset + op.limit]

    def _item(self, memory: Memory, refresh_ttl: bool) -> dict[str, Any]:
        if refresh_ttl and (seconds := memory["metadata"]["ttl_seconds"]):
            # It may have expired or been replaced since it was read.
            with suppress(NotFoundError, AlreadySupersededError):
                self._memories.correct(id=memory["id"], ttl_seconds=seconds)
        return _items.fields_of(memory)

    def _put(self, op: base.PutOp, value: Mapping[str, Any]) -> None:
        paths = [] if op.index is False else self._fields if op.index is None else op.index
        text = _items.text_for(value, paths)
        is_indexed = not is_blank(text)
        seconds = 0 if op.ttl is None else max(1, math.ceil(op.ttl * 60))
        shared: dict[str, Any] = {
            "metadata": _items.metadata_for(value, is_indexed=is_indexed, ttl_seconds=seconds),
            "tags": _items.with_field_tags(_items.prefix_tags(op.namespace), value),
            "ttl_seconds": seconds,
            "allow_secret": self._allow_secret,
            "allow_sensitive": self._allow_secret,
        }
        while True:
            held, earlier = self._versions(op)
            try:
                stored = self._memories.store(
                    text=text if is_indexed else key_for(op.key),
                    key=key_for(op.key),
                    scope=scope_for(op.namespace),
                    category=ROOT,
                    # An expiring memory replaces a permanent one only if it names it.
                    supersedes=[held["id"]] if held and seconds else None,
                    **shared,
                )
                if stored["outcome"] == "duplicate":
                    self._memories.correct(id=stored["memory"]["id"], **shared)
                elif len(earlier) >= EARLIER_VALUES:
                    self._erase([it["id"] for it in earlier])
                return
            except (NotFoundError, AlreadySupersededError):
                pass  # Another writer came in between.
            except InvalidInputError:
                # Retry only if another writer came in between with a value that does not expire.
                if not seconds or self._versions(op)[0] == held:
                    raise

    def _delete(self, op: base.PutOp) -> None:
        """`forget` would also take a key that is only spelled alike, so it is given ids."""
        memories, key = self._memories.within(scope_for(op.namespace)), key_for(op.key)
        versions = memories.forget(key=key, dry_run=True)["deleted"]
        self._erase([version["id"] for version in versions if version.get("key") == key])

    def _erase(self, ids: list[str]) -> None:
        for start in range(0, len(ids), FORGOTTEN_AT_ONCE):
            self._memories.forget(ids=ids[start : start + FORGOTTEN_AT_ONCE])
