// A folder that cannot be written fails clearly, loses nothing, and works again once it can be.
import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { test } from "node:test";
import { assertClean, bulky, memoriesIn, texts } from "../e2e/evidence.js";
import { HEEDING_MODES, whileReadOnly, withRoomFor } from "../e2e/restraints.js";
import { openStock } from "./hosts/stock.js";
import { holds, scratch } from "./rig/paths.js";

const ROOM = 32 << 10;
const listing = (folder) => readdirSync(folder, { recursive: true }).sort();

async function assertHoldsOnly(store, memories) {
  assert.deepEqual(memoriesIn(await store.export()), memories);
  assertClean(await store.maintain({ verify: true }), memories.length);
}

test("a read-only folder answers reads and refuses writes, until it is made writable", async () => {
  const folder = scratch();
  const store = openStock(folder, HEEDING_MODES);
  const { memory } = await store.store({ text: "I like tea" });

  await whileReadOnly(folder, async () => {
    const refusal = { code: "unavailable", message: /\/data\/.*permission denied/ };
    await assert.rejects(store.store({ text: "I like coffee" }), refusal);
    await assert.rejects(store.correct({ id: memory.id, text: "I like cocoa" }), refusal);
    await assert.rejects(store.forget({ ids: [memory.id] }), refusal);
    assert.deepEqual(texts((await store.recall({ query: "tea" })).results), [memory.text]);
    await assertHoldsOnly(store, [memory]);
  });

  const { memory: next } = await store.store({ text: "It can be written again" });
  await assertHoldsOnly(store, [memory, next]);
});

test("a full disk fails the write clearly, and leaves no draft to take up room", async () => {
  const folder = scratch();
  const [roomy, cramped] = [openStock(folder), openStock(folder, withRoomFor(ROOM))];
  const { memory } = await cramped.store({ text: "I like tea" });
  const [before, text] = [listing(folder), bulky("Report", ROOM)];

  await assert.rejects(cramped.store({ text }), { code: "unavailable", message: /Cannot write \/data\/.*too.large/ });
  assert.deepEqual(listing(folder), before);
  assert.deepEqual(texts((await cramped.recall({ query: "tea" })).results), [memory.text]);

  await assertHoldsOnly(roomy, [memory, (await roomy.store({ text })).memory]);
});

test("a forget that has no room to finish does not claim to have, and the next call with room finishes it", async () => {
  const folder = scratch();
  const [roomy, cramped] = [openStock(folder), openStock(folder, withRoomFor(ROOM))];
  const { memory: kept } = await roomy.store({ text: bulky("Report", ROOM) });
  const { memory } = await roomy.store({ text: "Locker zq81x" });

  // There is room for the commit, but not for a copy of what is kept.
  const unfinished = { code: "unavailable", message: /too.large.*forget them again/ };
  await assert.rejects(cramped.forget({ ids: [memory.id] }), unfinished);
  await assert.rejects(cramped.forget({ ids: [memory.id] }), { code: "unavailable" });
  await assertHoldsOnly(cramped, [kept]);
  assert.ok(holds(folder, "zq81x"));

  await roomy.health();
  assert.ok(!holds(folder, "zq81x"));
  await roomy.forget({ ids: [memory.id] });
  await assertHoldsOnly(roomy, [kept]);
});
