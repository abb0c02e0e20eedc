// The limits on what a hook is sent and on the transcript that it names, under caps on memory and time.
import assert from "node:assert/strict";
import { appendFileSync, mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { awaitBackground } from "./background.js";
import { jsonLines, texts, until } from "./evidence.js";
import { assertEnds, capped, DIET, endless, ENDLESS, lengthen, MIB, NEARLY_A_REQUEST, repeated, TEA } from "./limits.js";

const QUESTION = "Do I eat meat?";

/** Hooks keep notes in the cache, so the store has a cache of its own. */
function hooked(t) {
  const box = capped(t);
  const shared = box.json("health").cache;
  mkdirSync(box.path("cache"));
  for (const name of ["compiled", "models"]) symlinkSync(join(shared, name), box.path(`cache/${name}`));
  box.env.MEMORANDUM_CACHE_DIR = box.path("cache");
  return box;
}

/** On a busy machine a hook gives up without a word, so it is asked until it answers. */
function assertAnswers(box, event) {
  return until("the hook gives the memory", async () => {
    const { status, stdout, stderr } = await box.attempt(["context", "--hook"], JSON.stringify(event));
    assert.deepEqual([status, stderr], [0, ""]);
    return stdout.includes(DIET);
  });
}

test("the capture hook passes over endless input, and says why", async (t) => {
  const box = hooked(t);
  await assertEnds(box, ["capture", "--hook"], endless('{"last_assistant_message":"', "x"), 0, /4 MiB/);
  assert.deepEqual(box.added(), []);
});

test("a question at the end of a prompt of nearly 4 MiB is answered", async (t) => {
  const paste = repeated("GET /index.html 200\n", NEARLY_A_REQUEST * 0.95);
  await assertAnswers(hooked(t), { prompt: `${paste}\n${QUESTION}` });
});

test("a compression is seen behind an endless line of Gemini CLI's transcript", async (t) => {
  const box = hooked(t);
  const transcript_path = box.write("chat.jsonl", '{"type":"user","content":"');
  const event = { session_id: "s", transcript_path, hook_event_name: "BeforeAgent", prompt: QUESTION };
  lengthen(transcript_path, ENDLESS);
  await assertAnswers(box, event);
  appendFileSync(transcript_path, '"}\n{"$patch":{"removeIds":["1"]}}\n');
  await assertAnswers(box, event);
});

test("a hook stops reading a transcript of 256 GiB", async (t) => {
  const box = hooked(t);
  const transcript_path = box.path("chat.jsonl");
  lengthen(transcript_path, 256 * 1024 * MIB);
  await assertAnswers(box, { session_id: "s", transcript_path, hook_event_name: "BeforeAgent", prompt: QUESTION });
});

test("what is said after endless output of a tool is captured", async (t) => {
  const box = hooked(t);
  const said = (uuid, content) => jsonLines([{ type: "user", uuid, sessionId: "s", timestamp: new Date(), message: { content } }]);
  const [before, after] = said("a", [{ type: "tool_result", content: "@@" }]).split("@@");
  const transcript_path = box.write("chat.jsonl", before);
  lengthen(transcript_path, ENDLESS);
  appendFileSync(transcript_path, after + said("b", TEA));
  await assertEnds(box, ["capture", "--hook"], JSON.stringify({ session_id: "s", transcript_path, hook_event_name: "Stop" }), 0, /^$/);
  await awaitBackground(box.folder);
  assert.deepEqual(texts(box.added()), [TEA]);
});
