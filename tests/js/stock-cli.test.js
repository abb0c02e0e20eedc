import assert from "node:assert/strict";
import { test } from "node:test";
import { open } from "../../host/js/src/node/open.js";
import { invoke, openStock } from "./hosts/stock.js";
import { holds, scratch } from "./rig/paths.js";

const texts = async (memory) => (await memory.recent({ limit: 100 })).results.map(({ text }) => text);

test("a second run finds what the first stored", async () => {
  const folder = scratch();
  assert.match((await invoke(folder, 'store({text: "I never eat meat"})')).stdout, /^ok\(\{outcome: stored/);
  assert.match((await invoke(folder, 'recall({query: "dietary restrictions"})')).stdout, /text: "I never eat meat"/);
});

test("a run without the folder is shown the flag", async () => {
  const { stdout } = await invoke(undefined, 'store({text: "I never eat meat"})');
  assert.match(stdout, /^err\(\{code: unavailable.*--dir \S+::\/data/);
});

test("context, overview and maintain work on a fresh instance", async () => {
  const memory = openStock();
  await memory.store({ text: "I live in Lisbon", key: "home city" });
  assert.equal((await memory.context({ query: "home city" })).memories[0].text, "I live in Lisbon");
  assert.deepEqual((await memory.overview()).categories, [{ name: "user_facts", count: 1, recent_keys: ["home city"] }]);
  assert.equal((await memory.maintain({ verify: true })).verified, 1);
});

test("concurrent runs and Node share a folder, through erasures, and lose nothing", async (t) => {
  const folder = scratch();
  const node = await open({ folder });
  t.after(() => node.close());
  const kept = [];
  const writers = [node, openStock(folder), openStock(folder), openStock(folder)].map(async (memory, writer) => {
    for (let index = 0; index < 10; index += 1) {
      const text = index % 4 === 1 ? `locker zq${writer}${index}x` : `writer ${writer} note ${index}`;
      const { memory: stored } = await memory.store({ text });
      if (text.startsWith("locker")) await memory.forget({ ids: [stored.id] });
      else kept.push(text);
    }
  });
  await Promise.all(writers);
  assert.deepEqual((await texts(node)).sort(), kept.sort());
  assert.deepEqual((await texts(openStock(folder))).sort(), kept);
  assert.deepEqual([holds(folder, "writer 3 note 0"), holds(folder, "locker zq")], [true, false]);
});

test("racing writers leave one holder of a key", async () => {
  const memory = openStock();
  await Promise.all([1, 2, 3, 4, 5, 6].map((desk) => memory.store({ text: `My desk is ${desk}`, key: "desk" })));
  assert.deepEqual((await memory.health()).counts, { current: 1, superseded: 5, expired: 0, not_yet_valid: 0 });
});
