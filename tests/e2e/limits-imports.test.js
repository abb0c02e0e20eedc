// The limits on transcripts, chat exports, archives and folders of notes, under caps on memory and time.
import assert from "node:assert/strict";
import { mkdirSync } from "node:fs";
import { buffer } from "node:stream/consumers";
import { test } from "node:test";
import { createGzip } from "node:zlib";

import { bulky, jsonLines, range, texts } from "./evidence.js";
import { assertEnds, capped, endless, ENDLESS, feed, lengthen, MIB, NEARLY_A_REQUEST, repeated, TEA } from "./limits.js";

const GIB = 1024 * MIB;
const AT = "2026-03-02T09:00:00Z";
/** Marks the place in a document where the bulk goes. */
const HERE = "@@";
const TAKEN = /\d imported.* 0 refused/;

const claudeCode = (uuid, content) => ({ type: "user", uuid, sessionId: "s", timestamp: AT, message: { role: "user", content } });
const codex = (text) => ({ type: "response_item", timestamp: AT, payload: { type: "message", role: "user", content: [{ type: "input_text", text }] } });
const gemini = (id, text) => ({ id, type: "user", timestamp: AT, content: [{ text }] });
const claude = (uuid, text) => ({ uuid, sender: "human", created_at: AT, text });
const chatgpt = (id, text, parent, role = "user") => ({ parent, message: { id, author: { role }, content: { content_type: "text", parts: [text] } } });
const chatOf = (uuid, chat_messages) => ({ uuid, chat_messages });
const treeOf = (id, mapping) => ({ id, create_time: 1772442000, current_node: "last", mapping });

/** For each format, a document with a turn of that text and then a good one. */
const DOCUMENTS = {
  "claude-code": (text) => jsonLines([claudeCode("a", text), claudeCode("b", TEA)]),
  codex: (text) => jsonLines([{ type: "session_meta", payload: { id: "s" } }, codex(text), codex(TEA)]),
  "gemini-cli": (text) => jsonLines([{ sessionId: "s", projectHash: "0" }, gemini("a", text), gemini("b", TEA)]),
  claude: (text) => JSON.stringify([chatOf("c", [claude("a", text), claude("b", TEA)])]),
  chatgpt: (text) => JSON.stringify([treeOf("c", { a: chatgpt("a", text), last: chatgpt("b", TEA, "a") })]),
};

function endlessAt(document, piece) {
  const [before, after] = document.split(HERE);
  return endless(before, piece, after);
}

/** Imports standard input or a file under the caps, and gives the texts that it stored. */
async function importing(t, input, status, reason) {
  const box = capped(t);
  const isFile = Buffer.isBuffer(input);
  await assertEnds(box, ["import", isFile ? box.write("input", input) : "-"], isFile ? "" : input, status, reason);
  return texts(box.added());
}

for (const [format, document] of Object.entries(DOCUMENTS)) {
  test(`an endless turn of ${format} is skipped with its reason, and the next is taken`, async (t) => {
    assert.deepEqual(await importing(t, endlessAt(document(HERE), "x"), 0, /4 MiB/), [TEA]);
  });
}

test("a turn of nearly 4 MiB is taken whole", async (t) => {
  const text = repeated(`${bulky("Log", 1000)} `, NEARLY_A_REQUEST).trim();
  const stored = await importing(t, DOCUMENTS["claude-code"](text), 0, TAKEN);
  assert.equal(stored.pop(), TEA);
  assert.ok(stored.join("").replaceAll(" ", "") === text.replaceAll(" ", ""), "the pieces are not the turn");
});

const TOOL_OUTPUT = DOCUMENTS["claude-code"]([{ type: "tool_result", content: HERE }]);

for (const [name, input, status, reason] of [
  ["endless output of a tool", endlessAt(TOOL_OUTPUT, "x"), 0, TAKEN],
  ["nesting four million deep", TOOL_OUTPUT.replace(`"${HERE}"`, repeated("[", 4 * MIB)), 1, /JSON is broken/],
  ["a message of two million parts", TOOL_OUTPUT.replace("[", `[${repeated("0,", 4 * MIB)}`), 1, /JSON is broken/],
]) {
  test(`a transcript is read on past ${name}`, async (t) => {
    assert.deepEqual(await importing(t, input, status, reason), [TEA]);
  });
}

/** For each export, a message as an item of its list or a member of its tree, and the text around those. */
const EXPORTS = {
  claude: {
    message: (n, { id = n, text = "a" }) => JSON.stringify(claude(`${id}`, text)),
    around: JSON.stringify([chatOf("c", [HERE, claude("last", "Goodbye")]), chatOf("d", [claude("tea", TEA)])]).split(`"${HERE}",`),
  },
  chatgpt: {
    message: (n, { id = n, text = "a", parent }) => `"${n}":${JSON.stringify(chatgpt(`${id}`, text, parent))}`,
    around: JSON.stringify([treeOf("c", { [HERE]: 0, last: chatgpt("last", "Goodbye") }), treeOf("d", { last: chatgpt("tea", TEA) })]).split(`"${HERE}":0,`),
  },
};

/** An export of two conversations. The first has at least that many bytes of such messages, and then says goodbye. */
function* conversations(format, fields, bytes) {
  const { message, around } = EXPORTS[format];
  const step = Math.ceil(MIB / message(0, fields).length);
  yield around[0];
  for (let sent = 0, first = 0; sent < bytes; first += step) {
    const chunk = range(step).map((n) => `${message(first + n, fields)},`).join("");
    sent += chunk.length;
    yield chunk;
  }
  yield around[1];
}

const LONG = "x".repeat(4000);

for (const [format, name, fields, bytes = ENDLESS] of [
  ["claude", "endless text", { text: LONG }],
  ["claude", "endless ids", { id: LONG }],
  ["claude", "200,000 short messages", {}, 16 * MIB],
  ["chatgpt", "endless text", { text: LONG }],
  ["chatgpt", "endless links", { parent: LONG }],
]) {
  test(`a conversation of ${format} with ${name} is refused, and the next is taken`, async (t) => {
    assert.deepEqual(await importing(t, conversations(format, fields, bytes), 1, /32 MiB/), [TEA]);
  });
}

test("a conversation of 28 MiB is held until its end tells which branch was shown", async (t) => {
  assert.deepEqual(await importing(t, conversations("chatgpt", { text: LONG }, 28 * MIB), 0, TAKEN), ["Goodbye", TEA]);
});

test("a conversation's long id is not copied for each of its turns", async (t) => {
  const chats = [chatOf("c".repeat(3 * MIB), range(20_000).map((n) => claude(`${n}`, "a"))), chatOf("d", [claude("tea", TEA)])];
  const box = capped(t);
  await assertEnds(box, ["import", "--from", "claude", "-"], JSON.stringify(chats), 1, /lacks its id/);
  assert.deepEqual(texts(box.added()), [TEA]);
});

test("a widget of two million values leaves the words around it", async (t) => {
  const text = `Ada likes \ue200entity\ue202[${repeated("[0],", NEARLY_A_REQUEST)}0]\ue201tea`;
  const input = JSON.stringify([treeOf("c", { last: chatgpt("a", text, undefined, "assistant") })]);
  assert.deepEqual(await importing(t, input, 0, TAKEN), [TEA]);
});

/** Little-endian numbers, each given with its width in bytes. */
const numbers = (...pairs) => Buffer.concat(pairs.map(([width, value]) => Buffer.from(range(width).map((at) => Math.floor(value / 256 ** at) % 256))));

/** A Zstandard frame of the document, with that many bytes of `x` at its mark. RFC 8878 has the layout. */
function zstd(document, bytes, { statesSize = false, windowLog = 23 } = {}) {
  const [RAW, RUN, BLOCK_BYTES] = [0, 1, 128 << 10];
  const block = (kind, size, content, isLast = 0) => Buffer.concat([numbers([3, size * 8 + kind * 2 + isLast]), Buffer.from(content)]);
  const [before, after] = document.split(HERE);
  return Buffer.concat([
    numbers([4, 0xfd2fb528], [1, statesSize ? 0xc0 : 0], [1, (windowLog - 10) * 8], [statesSize ? 8 : 0, before.length + bytes + after.length]),
    block(RAW, before.length, before),
    ...Array(bytes / BLOCK_BYTES).fill(block(RUN, BLOCK_BYTES, "x")),
    block(RAW, after.length, after, 1),
  ]);
}

/** A ZIP archive with the same content under each name. Its headers may state a false size. */
async function zip(names, chunks, statedBytes) {
  const gzip = createGzip({ level: 1 });
  const [packed] = await Promise.all([buffer(gzip), feed(gzip, chunks)]);
  const [deflated, crc, bytes] = [packed.subarray(10, -8), packed.readUInt32LE(packed.length - 8), packed.readUInt32LE(packed.length - 4)];
  let [entries, directory] = [Buffer.alloc(0), Buffer.alloc(0)];
  for (const name of names.map((it) => Buffer.from(it))) {
    const header = numbers([2, 20], [2, 0], [2, 8], [4, 0], [4, crc], [4, deflated.length], [4, statedBytes ?? bytes], [2, name.length], [2, 0]);
    directory = Buffer.concat([directory, numbers([4, 0x02014b50], [2, 20]), header, numbers([10, 0], [4, entries.length]), name]);
    entries = Buffer.concat([entries, numbers([4, 0x04034b50]), header, name, deflated]);
  }
  const end = numbers([4, 0x06054b50], [4, 0], [2, names.length], [2, names.length], [4, directory.length], [4, entries.length], [2, 0]);
  return Buffer.concat([entries, directory, end]);
}

test("a compressed transcript with the largest window is read as it expands", async (t) => {
  assert.deepEqual(await importing(t, zstd(TOOL_OUTPUT, ENDLESS, { windowLog: 25 }), 0, TAKEN), [TEA]);
});

test("an archive is read as it expands", async (t) => {
  const archive = await zip(["conversations.json"], endlessAt(DOCUMENTS.claude(HERE), "x"));
  assert.deepEqual(await importing(t, archive, 0, /4 MiB/), [TEA]);
});

for (const [name, file, reason = /4 GiB/] of [
  ["a frame that says it has 5 GiB", () => zstd(TOOL_OUTPUT, 5 * GIB, { statesSize: true })],
  ["a frame of 256 GiB that gives no size", () => zstd(TOOL_OUTPUT, 256 * GIB, { windowLog: 17 })],
  ["a frame with a window of 1 GiB", () => zstd(TOOL_OUTPUT, ENDLESS, { windowLog: 30 }), /unpack it/],
  ["an archive that says it has twice 3 GiB", () => zip(["conversations-000.json", "conversations-001.json"], [DOCUMENTS.claude("a")], 3 * GIB)],
]) {
  test(`an import refuses ${name}`, async (t) => {
    assert.deepEqual(await importing(t, await file(), 1, reason), []);
  });
}

test("an endless note in a folder is refused by name, and the others are taken", async (t) => {
  const box = capped(t);
  mkdirSync(box.path("notes"));
  lengthen(box.write("notes/endless.md", repeated("A line\n", MIB)), ENDLESS);
  box.write("notes/tea.md", TEA);
  await assertEnds(box, ["import", "notes"], "", 1, /endless\.md.*MiB/);
  assert.ok(texts(box.added()).includes(TEA));
});

test("front matter does not expand its aliases a billion times", async (t) => {
  const levels = range(9).map((n) => `a${n + 1}: &a${n + 1} [${Array(10).fill(`*a${n}`)}]\n`);
  const box = capped(t);
  await assertEnds(box, ["import", "--from", "markdown", "-"], `---\ntags: [a]\na0: &a0 x\n${levels.join("")}---\n${TEA}\n`, 0, /front matter/);
  assert.ok(texts(box.added()).includes(TEA));
});

test("100,000 members beside a list of rows make a short report", async (t) => {
  const members = Object.fromEntries(range(100_000).map((n) => [`member ${n}`, [{ n }]]));
  const box = capped(t);
  await assertEnds(box, ["import", "-"], JSON.stringify({ memories: [{ content: TEA }], ...members }), 0, TAKEN);
  assert.deepEqual(texts(box.added()), [TEA]);
});
