"""A memory service for Google's Agent Development Kit, with a folder for each user of each app."""

import hashlib
import json
import logging
import os
import uuid
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from google.adk.events import Event, get_active_events
from google.adk.memory.base_memory_service import BaseMemoryService, SearchMemoryResponse
from google.adk.memory.memory_entry import MemoryEntry
from google.adk.sessions import Session
from google.genai.types import Content, Part

from ._guest import absolute
from ._query import is_blank, shortened
from ._store import AsyncStore, open_async
from .errors import NotFoundError
from .types import Memory

__all__ = ["MemorandumMemoryService"]

logger = logging.getLogger(__name__)

SHORTEST_PART_BYTES, MOST_NEIGHBOURS = 32 << 10, 100


class MemorandumMemoryService(BaseMemoryService):
    """`limit` is the most memories that a search returns."""

    def __init__(self, folder: str | os.PathLike[str], *, limit: int = 10) -> None:
        self._root = absolute(folder)
        self._limit = limit

    def folder_of(self, *, app_name: str, user_id: str) -> Path:
        """A hash, so that no id names a path, or another's folder where case does not count."""
        return self._root / _digest(app_name, user_id).hex()

    async def add_session_to_memory(self, session: Session) -> None:
        """What the session was rewound past is left out, and erased if it was added earlier."""
        folder = self.folder_of(app_name=session.app_name, user_id=session.user_id)
        active = {event.id for event in get_active_events(session.events)}
        rewound = [event for event in session.events if event.id not in active]
        if rewound:
            async with open_async(folder) as memories:
                for event in rewound:
                    # Check first, since forgetting rewrites the folder even if the id is already
                    # gone.
                    if ids := await _kept_of(memories, session.id, event):
                        await memories.forget(ids=ids)
        await self.add_events_to_memory(
            app_name=session.app_name,
            user_id=session.user_id,
            events=session.events,
            session_id=session.id,
        )

    async def add_events_to_memory(
        self,
        *,
        app_name: str,
        user_id: str,
        events: Sequence[Event],
        session_id: str | None = None,
        custom_metadata: Mapping[str, object] | None = None,
    ) -> None:
        turns = [
            {
                "id": _id(session_id, event),
                "text": _text(event.content),
                "speaker": "user" if event.author == "user" else "assistant",
                "source": event.author,
                "thread": session_id,
                "recorded_at": datetime.fromtimestamp(event.timestamp, UTC).isoformat(),
                "metadata": dict(custom_metadata or {}),
            }
            for event in filter(_is_said, get_active_events(list(events)))
        ]
        async with open_async(self.folder_of(app_name=app_name, user_id=user_id)) as memories:
            report = await memories.import_lines(map(json.dumps, turns))
        for note in report["notes"]:
            if note["verdict"] == "refused":
                logger.warning("An event of session %r was not kept: %s", session_id, note["note"])

    async def add_memory(
        self,
        *,
        app_name: str,
        user_id: str,
        memories: Sequence[MemoryEntry],
        custom_metadata: Mapping[str, object] | None = None,
    ) -> None:
        async with open_async(self.folder_of(app_name=app_name, user_id=user_id)) as store:
            for entry in memories:
                await store.store(
                    text=_text(entry.content),
                    source=entry.author,
                    event_at=entry.timestamp,
                    metadata={**(custom_metadata or {}), **entry.custom_metadata},
                )

    async def search_memory(
        self, *, app_name: str, user_id: str, query: str
    ) -> SearchMemoryResponse:
        folder = self.folder_of(app_name=app_name, user_id=user_id)
        if is_blank(query) or not folder.exists():
            return SearchMemoryResponse()
        async with open_async(folder) as memories:
            found = await memories.recall(
                query=shortened(query), limit=self._limit, current_only=True
            )
        return SearchMemoryResponse(memories=[_entry(hit) for hit in found["results"]])

    async def delete_memory(
        self, *, app_name: str, user_id: str, memory_id: str | None = None
    ) -> None:
        folder = self.folder_of(app_name=app_name, user_id=user_id)
        if memory_id and folder.exists():
            async with open_async(folder) as memories:
                with suppress(NotFoundError):
                    await memories.forget(ids=[memory_id])


def _digest(*names: str | None) -> bytes:
    spelled = json.dumps(names, ensure_ascii=False).encode(errors="surrogatepass")
    return hashlib.sha256(spelled).digest()[:16]


def _id(session_id: str | None, event: Event) -> str:
    """The same each time, so that adding a session again repeats nothing, and revives nothing."""
    return str(uuid.UUID(bytes=_digest(session_id, event.id), version=5))


async def _kept_of(memories: AsyncStore, session_id: str, event: Event) -> list[str]:
    """The ids of an event's memories. A long text has several, which follow each other."""
    more = min(len(_text(event.content).encode()) // SHORTEST_PART_BYTES, MOST_NEIGHBOURS)
    try:
        found = await memories.get(id=_id(session_id, event), around=more or None)
    except NotFoundError:
        return []
    parts = [found["memory"], *found.get("after", [])]
    return [it["id"] for it in parts if it["recorded_at"] == parts[0]["recorded_at"]]


def _is_said(event: Event) -> bool:
    return not event.partial and bool(_text(event.content))


def _text(content: Content | None) -> str:
    parts = (content and content.parts) or []
    text = "\n".join(part.text for part in parts if part.text and not part.thought)
    # A client that cuts a text short may leave half of a surrogate pair.
    return text.encode(errors="replace").decode().strip()


def _entry(memory: Memory) -> MemoryEntry:
    role = "model" if memory.get("speaker") == "assistant" else "user"
    return MemoryEntry(
        id=memory["id"],
        content=Content(role=role, parts=[Part(text=memory["text"])]),
        author=memory.get("source"),
        timestamp=memory.get("event_at", memory["recorded_at"]),
        custom_metadata=memory.get("metadata", {}),
    )
