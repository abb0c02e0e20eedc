import asyncio

import pytest
from google.adk.events import Event, EventActions
from google.adk.memory.memory_entry import MemoryEntry
from google.adk.models import BaseLlm, LlmResponse
from google.adk.sessions import Session
from google.adk.tools import load_memory
from google.genai.types import Content, Part

from memorandum.adk import MemorandumMemoryService

FACT = "My sister plays the cello"
QUESTION = "Do I have any musical relatives?"
ANN = {"app_name": "helper", "user_id": "ann"}


class Scripted(BaseLlm):
    """Makes its calls, then says its reply, and keeps what it was last sent."""

    model: str = "scripted"
    calls: list[Part]
    sent: str = ""

    async def generate_content_async(self, llm_request, stream=False):
        self.sent = "".join(content.model_dump_json() for content in llm_request.contents)
        part = self.calls.pop() if self.calls else Part(text="Very well.")
        yield LlmResponse(content=Content(role="model", parts=[part]))


@pytest.fixture
def say(examples, tmp_path, monkeypatch):
    """A turn in a new runner that the manual's example makes. Gives what the model was sent."""
    monkeypatch.chdir(tmp_path)
    [example] = examples("Google ADK")

    async def turn(user, session, text, tools=None, calls=()):
        made = {}
        exec(example, made)
        runner = made["runner"]
        runner.agent.model = model = Scripted(calls=list(calls))
        runner.agent.tools = tools or runner.agent.tools
        message = Content(role="user", parts=[Part(text=text)])
        async for _ in runner.run_async(user_id=user, session_id=session, new_message=message):
            pass
        return model.sent

    return lambda *given, **named: asyncio.run(turn(*given, **named))


@pytest.fixture
def service(tmp_path):
    return MemorandumMemoryService(tmp_path / "memories")


def search(service, query=QUESTION, **owner):
    return asyncio.run(service.search_memory(**(ANN | owner), query=query)).memories


def event(*parts, author="user", **fields):
    return Event(author=author, content=Content(parts=list(parts)), **fields)


def test_a_runner_remembers_for_the_same_user_only(say):
    say("ann", "first", FACT)
    assert FACT in say("ann", "second", QUESTION)
    assert FACT not in say("bob", "first", QUESTION)
    call = Part.from_function_call(name="load_memory", args={"query": QUESTION})
    assert FACT in say("ann", "third", "Look it up", [load_memory], [call])
    assert FACT not in say("bob", "third", "Look it up", [load_memory], [call])


def test_no_spelling_of_an_id_reaches_another_user_or_leaves_the_folder(service, tmp_path):
    entry = MemoryEntry(content=Content(parts=[Part(text=FACT)]), timestamp="2026-03-01")
    asyncio.run(service.add_memory(**ANN, memories=[entry], custom_metadata={"from": "form"}))
    [found] = search(service)
    assert (found.timestamp[:10], found.custom_metadata) == ("2026-03-01", {"from": "form"})
    others = [("helper", it) for it in ("Ann", "ann ", "", "../helper/ann", "/ann")]
    for app_name, user_id in [*others, ("other", "ann"), ("helpera", "nn")]:
        owner = {"app_name": app_name, "user_id": user_id}
        asyncio.run(service.add_memory(**owner, memories=[]))
        asyncio.run(service.delete_memory(**owner, memory_id=found.id))
        assert search(service, **owner) == []
        assert service.folder_of(**owner).parent == tmp_path / "memories"
    assert search(service) == [found]
    assert search(service, f"{QUESTION} " * 900) == [found]
    assert search(service, "\u200b") == []


def test_ids_that_look_alike_have_different_folders(service):
    ids = ["\xe9", "e\u0301", "\U0001f3bb", "\ud83c\udfbb", "ann", "\u0430nn", "ann\0"]
    assert len({service.folder_of(app_name="helper", user_id=it) for it in ids}) == len(ids)


def test_an_empty_path_is_not_taken_for_the_working_folder():
    with pytest.raises(ValueError, match="empty"):
        MemorandumMemoryService("")


def test_only_what_was_said_is_kept_and_only_once(service, secret, holds, tmp_path):
    events = [
        event(Part(text=f"{FACT}. My token is {secret}")),
        event(Part(text="Musical musings", thought=True), author="helper"),
        event(Part(text="Musical fragm"), author="helper", partial=True),
        event(Part.from_function_call(name="Musical", args={}), author="helper"),
    ]
    session = Session(id="first", **ANN, events=events)
    for _ in range(2):
        asyncio.run(service.add_session_to_memory(session))
    [found] = search(service)
    assert (found.author, found.content.parts[0].text) == ("user", f"{FACT}. My token is [masked]")
    assert not holds(tmp_path, secret) and not holds(tmp_path, "Musical")

    asyncio.run(service.delete_memory(**ANN, memory_id=found.id))
    asyncio.run(service.add_session_to_memory(session))
    assert search(service) == [] and not holds(tmp_path, FACT)


def test_a_turn_with_half_an_emoji_is_kept(service):
    asyncio.run(service.add_events_to_memory(**ANN, events=[event(Part(text=f"{FACT} \ud83c"))]))
    assert [it.content.parts[0].text for it in search(service)] == [f"{FACT} ?"]


def test_a_rewind_erases_every_part_of_a_long_turn_once(service, holds, tmp_path):
    long = event(Part(text=f"zqhead{' ' * 70_000}zqtail"), invocation_id="one")
    session = Session(id="first", **ANN, events=[long])
    asyncio.run(service.add_session_to_memory(session))
    assert holds(tmp_path, "zqtail")
    rewind = EventActions(rewind_before_invocation_id="one")
    session.events += [Event(author="user", actions=rewind), event(Part(text=FACT))]
    asyncio.run(service.add_events_to_memory(**ANN, session_id="first", events=session.events[2:]))
    asyncio.run(service.add_session_to_memory(session))
    assert not holds(tmp_path, "zqhead") and not holds(tmp_path, "zqtail")
    assert len(search(service)) == 1
    files = sorted(tmp_path.rglob("*"))
    asyncio.run(service.add_session_to_memory(session))
    assert sorted(tmp_path.rglob("*")) == files


def test_a_rewind_takes_back_what_was_added(service):
    session = Session(id="first", **ANN, events=[event(Part(text=FACT), invocation_id="one")])
    asyncio.run(service.add_session_to_memory(session))
    assert len(search(service)) == 1
    rewind = EventActions(rewind_before_invocation_id="one")
    session.events.append(Event(author="user", invocation_id="two", actions=rewind))
    asyncio.run(service.add_session_to_memory(session))
    assert search(service) == []
