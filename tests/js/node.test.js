import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { promisify } from "node:util";
import { MemorandumError, open } from "../../host/js/src/node/open.js";
import { minutes } from "../deadlines/processes.js";
import { assertNarrowsAndMoves } from "../e2e/arguments.js";
import { jsonLines, memoriesIn, texts } from "../e2e/evidence.js";
import { holds, scratch } from "./rig/paths.js";

const folder = join(scratch(), "made/on/demand");
let memory;
before(async () => {
  memory = await open({ folder });
});
after(() => memory.close());

test("a memory comes back verbatim, in snake case, without its empty fields", async () => {
  const text = "\uFEFF  <b>tea</b> 緑茶 🍵\r\n\0 ";
  const metadata = { camelCase: { nested: [1, null] } };
  const { memory: stored } = await memory.store({ text, metadata, key: null, event_at: new Date("2024-05-06T07:08:09Z") });
  const { id, recorded_at, ...rest } = (await memory.get({ id: stored.id })).memory;
  assert.deepEqual(rest, { text, metadata, category: "user_facts", event_at: "2024-05-06T07:08:09Z", status: "current" });
  assert.match(`${id} ${recorded_at}`, /^[0-9a-f-]{36} \d{4}-.*Z$/);
});

test("a correction keeps the source, and announces what it changed", async () => {
  const { memory: stored } = await memory.store({ text: "The ferry leaves at nine", tags: ["travel"], source: "mail" });
  const corrected = await memory.correct({ id: stored.id, text: "The ferry leaves at ten", tags: [] });
  assert.deepEqual([corrected.memory.source, corrected.changed], ["mail", { tags: { was: ["travel"] } }]);
  await memory.forget({ ids: [stored.id, corrected.memory.id] });
});

test("a tool takes a model's blanks and cuts a long result, where a method does neither", async () => {
  const { memory: stored } = await memory.store({ text: `A walrus ${"swims on ".repeat(3000)}` });
  const request = { query: "walrus", limit: 0, category: "" };
  await assert.rejects(memory.recall(request), { code: "invalid_input" });
  const [hit] = (await memory.asTool("recall", request)).results;
  assert.deepEqual([hit.id, hit.truncated], [stored.id, true]);
  await assert.rejects(memory.asTool("constructor"), MemorandumError);
  await memory.forget({ ids: [stored.id] });
});

test("an inherited argument counts", async () => {
  const { memory: stored } = await memory.store({ text: "The tram leaves at noon", key: "tram" });
  const preview = await memory.forget(Object.assign(Object.create({ dry_run: true }), { key: "tram" }));
  assert.deepEqual([preview.dry_run, preview.deleted_ids], [true, [stored.id]]);
  assert.deepEqual((await memory.forget({ key: "tram" })).deleted_ids, [stored.id]);
});

test("a wrong argument is an error that names it, and writes nothing", async () => {
  const before = await memory.export();
  const cyclic = {};
  cyclic.self = cyclic;
  const cases = [
    ["store", { text: "a", validTo: "2030-01-01" }, /`validTo`.*valid_to/],
    ["store", {}, /`text`/],
    ["store", "a", /one object/],
    ["store", { text: "half a pair \ud83c" }, /`text`/],
    ["store", { text: "a", tags: "b" }, /`tags`/],
    ["store", { text: "a", supersedes: [undefined] }, /`supersedes`/],
    ["recent", { containing: "" }, /`containing`/],
    ["recent", { limit: 0 }, /`limit`/],
    ["recent", { limit: "5" }, /`limit`/],
    ["store", { text: "a", ttl_seconds: -1 }, /`ttl_seconds`/],
    ["store", { text: "a", metadata: cyclic }, /`metadata`/],
    ["store", { text: "a", event_at: new Date("never") }, /`event_at`/],
    ["recall", { query: "a", mode: "slow" }, /`mode`.*thorough/],
    ["recall", { query: "a", limit: 2 ** 32 + 5 }, /limit/],
    ["health", { verbose: true }, /`verbose`/],
    ["import", 7, /string or a Blob/],
    ["import", new Blob([Uint8Array.of(0xff, 0xfe)]), /UTF-8/],
  ];
  for (const [name, request, message] of cases) {
    await assert.rejects(memory[name](request), { name: "MemorandumError", code: /invalid_input|too_large/, message });
  }
  assert.equal(await memory.export(), before);
  await assert.rejects(open({ path: folder }), { code: "invalid_input", message: /`path`/ });
});

test("the component's refusals keep their codes", async () => {
  await assert.rejects(memory.get({ key: "nobody holds this" }), (error) => error instanceof MemorandumError && error.code === "not_found");
  await assert.rejects(memory.store({ text: "card 4111 1111 1111 1111" }), { code: "sensitive_content" });
  await assert.rejects(memory.store({ text: "long ".repeat(20_000) }), { code: "too_large" });
});

test("an import counts identical lines across batches, reports progress and adds nothing twice", async () => {
  const rows = Array.from({ length: 150 }, (_, index) => ({ text: index % 70 ? `note ${index}` : "took my pill", category: "batch" }));
  const file = `${jsonLines(rows)}not json\r\n${JSON.stringify({ text: "x".repeat(5 * 2 ** 20) })}\n{"text":"last line"}`;
  const counts = ({ notes, ...counts }) => ({ ...counts, lines: notes.map(({ line }) => line) });

  assert.equal((await memory.import(file, { dry_run: true })).imported, 151);
  const progress = [];
  const first = await memory.import(new Blob(["\uFEFF", file]), { onProgress: (step) => progress.push(step) });
  assert.deepEqual(counts(first), { imported: 151, duplicate: 0, skipped: 0, refused: 2, lines: [151, 152] });
  assert.ok(progress.length > 2);
  assert.deepEqual(progress.at(-1), { done: 153, total: 153 });
  assert.equal((await memory.recent({ containing: "pill" })).results.length, 3);

  const again = await memory.import(file);
  assert.deepEqual([again.imported, again.duplicate], [0, 151]);
});

test("a scope reads its own memories and the unscoped ones", async (t) => {
  await memory.store({ text: "Run cargo test", key: "test command", scope: "engine" });
  const site = await open({ folder, scope: "site" });
  t.after(() => site.close());
  assert.equal((await site.store({ text: "Run npm test", key: "test command" })).memory.scope, "site");
  assert.equal((await site.get({ key: "test command" })).memory.text, "Run npm test");
  assert.doesNotMatch(await site.export(), /cargo/);
  assert.deepEqual((await memory.overview()).scopes.map(({ name }) => name), ["", "engine", "site"]);
});

test("context, maintain and health answer", async () => {
  await memory.store({ text: "I never eat meat" });
  const { memories, tokens } = await memory.context({ query: "what meat do I eat", budget: 50 });
  assert.equal(memories[0].text, "I never eat meat");
  assert.ok(tokens > 0 && tokens <= 50);

  const { status, counts, store } = await memory.health();
  assert.deepEqual([status, store.location, store.bytes > 0], ["ok", folder, true]);
  const { verified, repaired, dead_letter } = await memory.maintain({ verify: true });
  assert.deepEqual([verified, repaired, dead_letter], [counts.current, 0, 0]);
});

test("the package narrows, orders and moves memories", async (t) => {
  const empty = await open({ folder: scratch() });
  t.after(() => empty.close());
  await assertNarrowsAndMoves((name, request) => empty[name](request));
});

test("a request over 4 MiB is refused as a whole", async () => {
  for (const request of [{ text: "x".repeat(5 << 20) }, { text: "a", tags: Array(5).fill("x".repeat(1 << 20)) }]) {
    await assert.rejects(memory.store(request), { code: "too_large", message: /request .* 4 MiB/ });
  }
});

test("an import gives 1,000 notes, and counts the rest", async () => {
  const { refused, notes, notes_omitted } = await memory.import("not JSON\n".repeat(1003));
  assert.deepEqual([refused, notes.length, notes_omitted], [1003, 1000, 3]);
});

test("a damaged record fails an export, until it is discarded", async (t) => {
  const folder = scratch();
  const store = await open({ folder });
  t.after(() => store.close());
  for (const text of ["I keep a quokka", "I like tea"]) await store.store({ text });
  for (const name of readdirSync(folder, { recursive: true }).filter((name) => /\/\d+$/.test(name))) {
    const path = join(folder, name);
    writeFileSync(path, readFileSync(path, "latin1").replace("I keep a quokka", "I keep a wombat"), "latin1");
  }
  await assert.rejects(store.export(), { code: "unavailable", message: /damaged/ });
  const { discarded, dead_letter } = await store.maintain({ verify: true, discard_damaged: true });
  assert.deepEqual([discarded, dead_letter], [1, 0]);
  assert.deepEqual(texts(memoriesIn(await store.export())), ["I like tea"]);
});

test("calls made without waiting all land, and close waits for them", async () => {
  const second = await open({ folder });
  const writes = Array.from({ length: 20 }, (_, index) => [memory, second][index % 2].store({ text: `burst ${index}`, tags: ["burst"] }));
  await second.close();
  await Promise.all(writes);
  assert.equal((await memory.recent({ tags: ["burst"], limit: 100 })).results.length, 20);
  await assert.rejects(second.recent(), { code: "unavailable", message: /closed/ });
  assert.equal((await second.health()).status, "degraded");
});

test("what is forgotten leaves the folder's bytes", async () => {
  const { memory: stored } = await memory.store({ text: "locker zq81x" });
  assert.ok(holds(folder, "zq81x"));
  assert.deepEqual((await memory.forget({ ids: [stored.id] })).deleted, [{ id: stored.id, text: "locker zq81x" }]);
  assert.ok(!holds(folder, "zq81x"));
});

test("writing does not leak file descriptors", async () => {
  const descriptors = () => readdirSync("/dev/fd").length;
  const before = descriptors();
  for (let index = 0; index < 40; index += 1) await memory.store({ text: `descriptor ${index}` });
  assert.ok(descriptors() < before + 10);
});

test("a script that never closes its store exits, and its memory is there", async () => {
  const script = `import { open } from "${new URL("../../host/js/src/node/open.js", import.meta.url)}";
    await (await open({ folder: process.argv[1] })).store({ text: "from a script", key: "script" });`;
  await promisify(execFile)(process.execPath, ["--input-type=module", "-e", script, folder], { timeout: minutes(3) });
  assert.equal((await memory.get({ key: "script" })).memory.text, "from a script");
});

test("a folder that cannot be made is named", async () => {
  const file = join(scratch(), "file");
  writeFileSync(file, "");
  await assert.rejects(open({ folder: file }), (error) => error.code === "unavailable" && error.message.includes(file));
});
