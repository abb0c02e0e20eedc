// Kills the binary in each kind of work on each back end. Usage: ./x soak [KILLS] [--seed N] [--store NAME]… [--work NAME]…
import assert from "node:assert/strict";
import { cpSync, mkdtempSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";

import { withOwnCache } from "../e2e/model-sources.js";
import { dice } from "../js/rig/failing-disk.js";
import { Killer } from "./killer.js";
import { STORES } from "./stores.js";
import { WORK } from "./work/index.js";

function readArguments() {
  const some = (table) => ({ type: "string", multiple: true, default: Object.keys(table) });
  const options = { seed: { type: "string", default: "1" }, store: some(STORES), work: some(WORK) };
  const { values, positionals } = parseArgs({ options, allowPositionals: true });
  for (const [name, table] of Object.entries({ store: STORES, work: WORK })) {
    assert.ok(values[name].every((it) => Object.hasOwn(table, it)), `--${name} takes one of ${Object.keys(table).join(", ")}`);
  }
  const numbers = [positionals.join(" ") || "10000", values.seed];
  assert.ok(numbers.every((it) => /^[1-9]\d*$/.test(it)), "the number of kills and the seed are whole numbers from 1");
  return { kills: Number(numbers[0]), seed: Number(numbers[1]), stores: values.store, work: values.work };
}

const print = (name, ...figures) => console.log(name.padEnd(26) + figures.map((it) => String(it).padStart(9)).join(""));
const secondsSince = (start) => ((performance.now() - start) / 1000).toFixed(1);

async function soak(t, { kills, seed, stores, work }) {
  const cache = withOwnCache(t).env.MEMORANDUM_CACHE_DIR;
  const total = { kills: 0, midway: 0 };
  let shares = stores.length * work.length;
  print(`seed ${seed}`, "kills", "midway", "seconds");
  for (const storeName of stores) {
    const [store, peer] = [await STORES[storeName](t, cache), STORES.sqlite(t, cache)];
    for (const workName of work) {
      const [name, start, roll] = [`${workName}, ${storeName}`, performance.now(), dice(seed)];
      const killer = new Killer(Math.ceil((kills - total.kills) / shares--), roll);
      try {
        while (!killer.isDone) {
          await store.reset();
          await WORK[workName]({ store, peer, killer, roll });
        }
      } catch (error) {
        const kept = mkdtempSync(join(tmpdir(), "memorandum-soak-"));
        for (const [name, { folder }] of Object.entries({ store, peer })) cpSync(folder, join(kept, name), { recursive: true });
        console.error(`${name} failed after ${killer.kills} kills. Its files are in ${kept}.`);
        throw error;
      }
      print(name, killer.kills, killer.midway, secondsSince(start));
      total.kills += killer.kills;
      total.midway += killer.midway;
    }
  }
  print("all", total.kills, total.midway, secondsSince(0));
  // A shorter run can fall below that share by chance.
  assert.ok(total.kills < 100 || total.midway > total.kills / 2, "most kills came too late to prove anything");
}

let plan;
try {
  plan = readArguments();
} catch ({ message }) {
  console.error(`soak: ${message}`);
  process.exit(2);
}
const cleanUps = [];
try {
  await soak({ after: (cleanUp) => cleanUps.push(cleanUp) }, plan);
} finally {
  for (const cleanUp of cleanUps) await cleanUp();
}
