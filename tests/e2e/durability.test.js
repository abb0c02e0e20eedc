// Nothing acknowledged is lost, and nothing forgotten remains.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { copyFileSync, rmSync } from "node:fs";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";

import { bulky, fill, ids, jsonLines, range, texts, traces, until } from "./evidence.js";
import { BINARY, scratch } from "./product.js";
import { greeted, outcomeOf } from "./wire.js";

const KILLS = { stores: 70, forgets: 50, imports: 40, maintenance: 40 };
/** More than the engine leaves loose, so that the first are sealed in a block. */
const SEALED = 200;

const notes = (count, start = "Note") => range(count).map((n) => `${start} ${n}`);
/** An export also has the bare ids of what was forgotten. */
const memoriesOf = (box) => box.exported().filter(({ text }) => text !== undefined);

function assertSound(box, records) {
  const { verified, repaired, dead_letter } = box.json("maintain", "--verify");
  assert.deepEqual({ verified, repaired, dead_letter }, { verified: records, repaired: 0, dead_letter: 0 });
}

/** Sends the calls at once and kills the server among them. Gives the replies, `undefined` where none came. */
async function killAmong(box, calls) {
  const server = await greeted(box.start(["mcp"]));
  const replies = calls.map((call) => server.call(...call));
  await replies[0];
  await sleep(Math.random() * 15);
  assert.equal(await server.kill(), "SIGKILL");
  return Promise.all(replies);
}

/**
 * Runs a command on copies of the store as it is now, until it has been killed `kills` times.
 * `check` says whether the run had committed anything, which steers the kills towards the commits.
 */
async function killRepeatedly(box, words, kills, check) {
  copyFileSync(box.path("store.db"), box.path("before.db"));
  const started = performance.now();
  box.run(...words);
  let delay = (performance.now() - started) / 2;
  while (kills > 0) {
    for (const ending of ["-wal", "-shm"]) rmSync(box.path(`store.db${ending}`), { force: true });
    copyFileSync(box.path("before.db"), box.path("store.db"));
    const child = box.start(words);
    const timer = setTimeout(() => child.kill("SIGKILL"), delay * (0.8 + 0.4 * Math.random()));
    const { status, signal, stderr } = await outcomeOf(child);
    clearTimeout(timer);
    if (signal === "SIGKILL") {
      if (!check(--kills)) delay *= 1.1;
    } else {
      assert.equal(status, 0, stderr);
      delay *= 0.85;
    }
  }
}

test("a kill during stores loses none that was acknowledged, and halves none", async (t) => {
  const box = scratch(t);
  const acknowledged = [];
  let unanswered = 0;
  for (const round of range(KILLS.stores)) {
    // Each one replaces an earlier one, so that a write applied in part would show in the chain.
    const calls = notes(12, `Round ${round}, note`).map((text, n) => ["memory_store", { text, key: `slot ${n % 4}` }]);
    const replies = await killAmong(box, calls);
    acknowledged.push(...replies.filter(Boolean).map(({ memory }) => memory));
    unanswered += replies.filter((reply) => !reply).length;
  }
  assert.ok(unanswered > 0);
  const kept = new Map(memoriesOf(box).map((memory) => [memory.id, memory]));
  for (const { id, text } of acknowledged) assert.equal(kept.get(id)?.text, text);
  for (const chain of range(4).map((n) => [...kept.values()].filter(({ key }) => key === `slot ${n}`))) {
    chain.forEach(({ supersedes = [], superseded_by = [] }, n) => {
      assert.deepEqual(supersedes, n ? [chain[n - 1].id] : []);
      assert.deepEqual(superseded_by, ids(chain.slice(n + 1, n + 2)));
    });
  }
  assertSound(box, kept.size);
  t.diagnostic(`${acknowledged.length} acknowledged, ${kept.size - acknowledged.length} applied without a reply`);
});

test("a kill during forgets erases each wholly or not at all, and nothing else", async (t) => {
  const box = scratch(t);
  fill(box, range(400).map((n) => `Locker zq${n}x`));
  let before = memoriesOf(box);
  let unanswered = 0;
  for (const round of range(KILLS.forgets)) {
    const pairs = range(3).map((n) => before.slice(round + 2 * n, round + 2 * n + 2));
    const replies = await killAmong(
      box,
      pairs.map((pair) => ["memory_forget", { ids: ids(pair) }]),
    );
    const words = (memories) => memories.map(({ text }) => text.split(" ")[1]);
    // Before any other process could finish the work.
    assert.deepEqual(traces(box, ...words(pairs.filter((_, n) => replies[n]).flat())), []);

    const after = memoriesOf(box);
    const kept = new Set(ids(after));
    const gone = pairs.filter(([first], n) => replies[n] || !kept.has(first.id)).flat();
    assert.deepEqual(
      after,
      before.filter((memory) => !gone.includes(memory)),
    );
    assert.deepEqual(traces(box, ...words(gone)), []);
    unanswered += replies.filter((reply) => !reply).length;
    before = after;
  }
  assert.ok(unanswered > 0);
  assertSound(box, before.length);
});

test("a kill during an import keeps what was there, and a second run completes it without copies", async (t) => {
  const box = scratch(t);
  const [earlier, rows] = [notes(100, "Earlier"), range(140).map(String)];
  fill(box, earlier);
  const words = ["import", box.write("rows.jsonl", jsonLines(rows.map((text) => ({ text }))))];
  const reached = new Set();
  await killRepeatedly(box, words, KILLS.imports, (left) => {
    const kept = texts(memoriesOf(box));
    assert.deepEqual(kept, [...earlier, ...rows].slice(0, Math.max(kept.length, earlier.length)));
    assertSound(box, kept.length);
    if (!reached.has(kept.length) || left === 0) {
      reached.add(kept.length);
      box.run(...words);
      assert.deepEqual(texts(memoriesOf(box)), [...earlier, ...rows]);
    }
    return kept.length > earlier.length;
  });
  t.diagnostic(`killed with ${[...reached].sort().join(", ")} memories stored`);
});

test("a kill during maintenance loses nothing, and the next run finishes the erasing", async (t) => {
  const lasting = notes(SEALED);
  let box, expiry;
  // An import erases what has expired before its end, so on a slow machine the memories must live longer.
  for (let life = 4000; Date.now() >= (expiry ?? 0); life *= 2) {
    box = scratch(t);
    expiry = Date.now() + life;
    const expires_at = new Date(expiry).toISOString();
    fill(box, lasting.flatMap((text, n) => [text, ...["a", "b"].map((m) => ({ text: `zq81x ${n}${m}`, expires_at }))]));
  }
  await until("they expire", () => Date.now() > expiry);
  assert.deepEqual(traces(box, "zq81x"), ["zq81x"]);

  const remainders = new Set();
  await killRepeatedly(box, ["maintain"], KILLS.maintenance, () => {
    assert.deepEqual(texts(memoriesOf(box)), lasting);
    const { erased, repaired, dead_letter } = box.json("maintain", "--verify");
    assert.deepEqual([repaired, dead_letter], [0, 0]);
    assert.deepEqual(traces(box, "zq81x"), []);
    remainders.add(erased);
    return erased < 2 * lasting.length;
  });
  t.diagnostic(`killed with ${[...remainders].join(", ")} left to erase`);
});

const PRIVATE = {
  text: "The quokkaberry allergy was confirmed by doctor Vexlorn",
  key: "xylarium diagnosis",
  scope: "brindlewick",
  category: "plovermoss",
  tags: ["juniperquill"],
  source: "thornquist",
  thread: "marrowglen",
  metadata: { ward: "zq81x" },
};
/** Their starts, so that a stemmed form is found too. */
const RARE = ["quokkaber", "vexlorn", "xylari", "brindlew", "ploverm", "juniperq", "thornq", "marrowg", "zq81x"];

test("a forgotten memory leaves the files, though sealed in a block and held open by another process", async (t) => {
  const box = scratch(t);
  const { call } = await box.mcp();
  const { memory } = await call("memory_store", PRIVATE);
  await call("memory_correct", { id: memory.id, text: "Doctor Vexlorn ruled out the quokkaberry allergy" });
  fill(box, notes(SEALED));
  assert.match((await call("memory_recall", { query: "quokkaberry" })).results[0].text, /quokkaberry/);
  assert.deepEqual(traces(box, ...RARE), RARE);

  assert.equal(box.json("forget", "--key", PRIVATE.key).deleted_ids.length, 2);
  assert.deepEqual(traces(box, ...RARE), []);

  // The server had it in memory, and must not write it back.
  assert.deepEqual((await call("memory_recent", { containing: "quokkaberry" })).results, []);
  await call("memory_store", { text: "I like tea" });
  assert.deepEqual(traces(box, ...RARE), []);
  assertSound(box, SEALED + 1);
});

test("a running server erases what expires, without being called", async (t) => {
  const box = scratch(t);
  const { call, refused } = await box.mcp();
  const { memory } = await call("memory_store", PRIVATE);
  fill(box, notes(SEALED));
  assert.deepEqual(traces(box, ...RARE), RARE);
  await call("memory_correct", { id: memory.id, ttl_seconds: 1 });

  await until("the server erases it", () => traces(box, ...RARE).length === 0);
  assert.equal((await refused("memory_get", { id: memory.id })).error, "not_found");
  assertSound(box, SEALED);
});

test("a full disk fails the write clearly, and loses nothing", async (t) => {
  const box = scratch(t);
  const acknowledged = [box.json("store", "I like tea").memory];
  // With the signal ignored, a write past the limit fails as it would on a full disk.
  const limited = `trap "" XFSZ; ulimit -f 1024; exec "$0" mcp`;
  const child = spawn("sh", ["-c", limited, BINARY], { cwd: box.folder, env: box.env });
  t.after(() => child.kill("SIGKILL"));
  const server = await greeted(child);

  let reply;
  while ((reply = await server.call("memory_store", { text: bulky(`Report ${acknowledged.length}`, 60_000) })).memory) {
    assert.ok(acknowledged.push(reply.memory) < 100, "the limit was never reached");
  }
  assert.equal(reply.error, "unavailable");
  assert.match(reply.message, /disk/);
  assert.equal((await server.call("memory_recall", { query: "tea" })).results[0].text, "I like tea");
  await server.kill();

  assert.deepEqual(ids(memoriesOf(box)), ids(acknowledged));
  assert.equal(box.json("store", "There is room again").outcome, "stored");
  assertSound(box, acknowledged.length + 1);
});
