import assert from "node:assert/strict";
import { readdirSync, watch } from "node:fs";
import { join } from "node:path";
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

/** Kills a run once it has made this many changes to the folder. Tells whether it was acknowledged. */
async function killAfter(changes, folder, expression) {
  const inner = readdirSync(folder, { withFileTypes: true }).filter((entry) => entry.isDirectory());
  const watchers = [folder, ...inner.map(({ name }) => join(folder, name))].map((path) =>
    watch(path, () => (changes -= 1) === 0 && run.child.kill("SIGKILL")),
  );
  const run = invoke(folder, expression);
  try {
    assert.match((await run).stdout, /^ok/);
    return true;
  } catch (error) {
    if (error.signal !== "SIGKILL") throw error;
    return false;
  } finally {
    for (const watcher of watchers) watcher.close();
  }
}

test("runs killed in mid-write lose nothing acknowledged, and leave nothing forgotten", async () => {
  const folder = scratch();
  const memory = openStock(folder);
  const acknowledged = ["the first note"];
  await memory.store({ text: acknowledged[0] });
  let kills = 0;
  for (let round = 0; round < 12; round += 1) {
    const text = `note ${round}`;
    if (await killAfter(1 + (round % 4), folder, `store({text: "${text}"})`)) acknowledged.push(text);
    else kills += 1;

    const secret = `locker zq${round}x`;
    const { id } = (await memory.store({ text: secret })).memory;
    if (!(await killAfter(1 + round, folder, `forget({ids: ["${id}"]})`))) kills += 1;
    const found = await texts(memory);
    assert.deepEqual(acknowledged.filter((text) => !found.includes(text)), []);
    assert.equal(holds(folder, secret), found.includes(secret), `round ${round}`);
  }
  assert.ok(kills > 0);
  const { repaired, dead_letter } = await memory.maintain({ verify: true });
  assert.deepEqual([repaired, dead_letter], [0, 0]);
});
