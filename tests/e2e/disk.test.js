// A SQLite store that cannot be written fails clearly, loses nothing, and works again once it can be.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { test } from "node:test";

import { assertSound, bulky, ids, memoriesOf, texts, traces } from "./evidence.js";
import { BINARY, scratch } from "./product.js";
import { HEEDING_MODES, whileReadOnly, withRoomFor } from "./restraints.js";
import { greeted, outcomeOf } from "./wire.js";

function launch(box, launcher, ...words) {
  const [program, ...rest] = [...launcher, BINARY, ...words];
  return spawn(program, rest, { cwd: box.folder, env: box.env });
}

/** The reply of a command that must end with this status. */
async function replyOf(child, expected) {
  const { status, stdout, stderr } = await outcomeOf(child);
  assert.equal(status, expected, stdout + stderr);
  return JSON.parse(stdout);
}

const heeding = (box, expected, ...words) => replyOf(launch(box, HEEDING_MODES, "--json", ...words), expected);

async function assertRefusesWrites(box, { id }) {
  for (const words of [
    ["store", "I like coffee"],
    ["correct", id, "I like cocoa"],
    ["forget", id],
  ]) {
    const { error, message } = await heeding(box, 1, ...words);
    assert.equal(error, "unavailable");
    assert.match(message, /store\.db.*read-?only/);
  }
}

async function assertWritableAgain(box, memory) {
  const { memory: next } = await heeding(box, 0, "store", "It can be written again");
  assert.deepEqual(memoriesOf(box), [memory, next]);
  assertSound(box, 2);
}

test("a read-only file answers reads and refuses writes, until it is made writable", async (t) => {
  const box = scratch(t);
  const { memory } = box.json("store", "I like tea");
  await whileReadOnly(box.path("store.db"), async () => {
    await assertRefusesWrites(box, memory);
    assert.deepEqual(texts((await heeding(box, 0, "recall", "tea")).results), [memory.text]);
  });
  await assertWritableAgain(box, memory);
});

test("a read-only folder refuses writes, until it is made writable", async (t) => {
  const box = scratch(t);
  const { memory } = box.json("store", "I like tea");
  await whileReadOnly(box.folder, () => assertRefusesWrites(box, memory));
  await assertWritableAgain(box, memory);
});

test("a store in a read-only folder cannot be read, and the message says what to do", async (t) => {
  const box = scratch(t);
  box.run("store", "I like tea");
  await whileReadOnly(box.folder, async () => {
    assert.match((await heeding(box, 1, "recall", "tea")).message, /store\.db.*folder that can be written, so copy it/);
  });
});

test("a full disk fails the write clearly, and the same server writes once there is room", async (t) => {
  const box = scratch(t);
  const acknowledged = [box.json("store", "I like tea").memory];
  const child = launch(box, withRoomFor(512 << 10), "mcp");
  t.after(() => child.kill("SIGKILL"));
  const server = await greeted(child);
  let reports = 0;
  const storeReport = () => server.call("memory_store", { text: bulky(`Report ${reports++}`, 60_000) });

  let reply;
  while ((reply = await storeReport()).memory) {
    assert.ok(acknowledged.push(reply.memory) < 100, "the limit was never reached");
  }
  assert.equal(reply.error, "unavailable");
  assert.match(reply.message, /disk/);
  assert.equal((await server.call("memory_recall", { query: "tea" })).results[0].text, "I like tea");
  assert.deepEqual(ids(memoriesOf(box)), ids(acknowledged));

  // It is the log that has met the limit, and a forget by a process without one empties it.
  box.run("forget", acknowledged.shift().id);
  reply = await storeReport();
  assert.equal(reply.outcome, "stored", reply.message);
  await server.kill();
  assert.deepEqual(ids(memoriesOf(box)), ids([...acknowledged, reply.memory]));
  assertSound(box, acknowledged.length + 1);
});

test("a forget that has no room to finish does not claim to have, and the next opening finishes it", async (t) => {
  const box = scratch(t);
  const kept = [1, 2, 3, 4].map((n) => box.json("store", bulky(`Report ${n}`, 60_000)).memory);
  const { memory } = box.json("store", `${bulky("Locker", 10_000)} zq81x`);

  // The log has room for the commit, but the end of the database, where the memory is, cannot be written.
  const forget = () => replyOf(launch(box, withRoomFor(200 << 10), "--json", "forget", memory.id), 1);
  assert.match((await forget()).message, /disk.*forget them again/);
  assert.equal((await forget()).error, "unavailable");
  assert.deepEqual(traces(box, "zq81x"), ["zq81x"]);

  // It holds the store open, so that no checkpoint at closing does the work.
  const { call } = await box.mcp();
  await call("memory_health");
  assert.deepEqual(traces(box, "zq81x"), []);
  assert.deepEqual(memoriesOf(box), kept);
  assertSound(box, kept.length);
});
