// The binary is killed while it builds a graph and while it publishes one. The graph is whole or absent.
import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync, statSync, watch } from "node:fs";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";

import { dice } from "../js/rig/failing-disk.js";
import { assertSound, crowd, jsonLines, memoriesOf, range, texts } from "./evidence.js";
import { scratch } from "./product.js";
import { outcomeOf } from "./wire.js";

const KILLS_IN_A_BUILD = 8;
/** The graph is stored in several pieces of this size. */
const PIECE = 1 << 20;
/** A run can end before its kill arrives, and each further one costs a whole build. */
const TRIES = 5;

/** Kills the command at the moment that `arrives` waits for. Tells whether it died of that. */
async function killWhen(box, words, arrives) {
  const child = box.start(words);
  const outcome = outcomeOf(child);
  await Promise.race([arrives(child), outcome]);
  child.kill("SIGKILL");
  const { status, signal, stderr } = await outcome;
  if (signal !== "SIGKILL") assert.equal(status, 0, stderr);
  return signal === "SIGKILL";
}

/** Waits until the command writes to a file of the store, and leaves it longer than `bytes`. */
const writes = (box, name, bytes) => (child) =>
  new Promise((resolve) => {
    const watcher = watch(box.folder, (_, changed) => {
      if (changed === name && statSync(box.path(name), { throwIfNoEntry: false })?.size > bytes) resolve();
    });
    child.on("close", () => watcher.close());
  });

test("a store that needs a graph", async (t) => {
  const box = scratch(t);
  const rows = crowd();
  const kept = texts(rows);

  /** Tells whether there is a graph. */
  function inspect() {
    assert.deepEqual(texts(memoriesOf(box)), kept);
    const { graph_covers, queued, dead_letter } = box.json("health");
    const whole = graph_covers > 0;
    assert.deepEqual([graph_covers, queued, dead_letter], whole ? [kept.length, 0, 0] : [0, kept.length, 0]);
    assert.equal(box.json("recall", kept.at(-1)).results[0].text, kept.at(-1));
    return whole;
  }

  await t.test("keeps all of an import that is killed once it says that it is safe to interrupt", async () => {
    const words = ["import", box.write("rows.jsonl", jsonLines(rows))];
    assert.ok(await killWhen(box, words, (child) => once(child.stderr, "data")));
    assert.equal(inspect(), false);
  });

  await t.test("keeps what others store during a build that is killed", async () => {
    const roll = dice(2);
    for (const round of range(KILLS_IN_A_BUILD)) {
      const killed = await killWhen(box, ["maintain"], async () => {
        await sleep(roll(1000));
        kept.push(box.json("store", `Note ${round}`).memory.text);
      });
      assert.ok(killed);
      assert.equal(inspect(), false);
    }
  });

  await t.test("has all of the graph or none after a kill during its publication", async (t) => {
    const before = readFileSync(box.path("store.db"));
    const moments = {
      "at the log's first bytes": writes(box, "store.db-wal", 0),
      "after the first piece": writes(box, "store.db-wal", PIECE * 1.25),
      "in the checkpoint": writes(box, "store.db", 0),
    };
    let whole = false;
    for (const [moment, arrives] of Object.entries(moments)) {
      for (let [tries, killed] = [0, false]; !killed; tries++) {
        assert.ok(tries < TRIES, `no kill landed ${moment}`);
        if (whole) box.write("store.db", before);
        killed = await killWhen(box, ["maintain"], arrives);
        whole = inspect();
        // Without a graph, verifying would build one.
        if (whole) assertSound(box, kept.length);
        else assert.ok(readFileSync(box.path("store.db")).equals(before), `a kill ${moment} changed the store`);
      }
      t.diagnostic(`a kill ${moment} left ${whole ? "the whole" : "no"} graph`);
    }
    assert.ok(whole, "a checkpoint comes after the commit");
  });
});
