// The store and a peer each store and forget, and then sync, directly or through a folder.
import assert from "node:assert/strict";
import { rmSync } from "node:fs";

import { assertSound, range, texts } from "../../e2e/evidence.js";
import { assertErased, audit, BYSTANDERS, cluesToWords, phrase } from "../audit.js";
import { inputFor } from "../calls.js";
import { bytesIn, namesIn } from "../stores.js";

const ROUNDS = 5;

async function meet({ store, peer, killer, roll }, isDirect) {
  const [sides, shared] = [[store, peer], store.path("shared")];
  for (const folder of [shared, store.path("data"), peer.path("data")]) rmSync(folder, { recursive: true, force: true });
  for (const side of sides) await side.reset();
  const words = isDirect ? ["sync", peer.env.MEMORANDUM_STORE] : ["sync", "--through", shared, "--no-encryption"];
  const watched = [...sides, { writes: () => namesIn(shared) }];

  let common = [];
  for (let round = 0; round < ROUNDS && !killer.isDone; round++) {
    const changes = sides.map((side) => {
      const [stored, forgotten] = [range(3).map(() => phrase(roll)), common.splice(roll(common.length), 1)];
      const calls = [...stored.map((text) => ["memory_store", { text }]), ...forgotten.map(({ id }) => ["memory_forget", { ids: [id] }])];
      assert.equal(side.attempt(["mcp"], { input: inputFor(calls) }).status, 0);
      return { stored, forgotten: texts(forgotten) };
    });
    /** A side has all its own changes, and may have any of the other's. */
    function afterKill() {
      sides.forEach((side, n) => audit(side, [...texts(common), ...changes[n].stored], Object.values(changes[1 - n]).flat()));
    }
    for (const side of isDirect ? [store] : [store, peer, store]) await killer.untilDone(side, words, { watched, afterKill });

    const clues = changes.flatMap(({ forgotten }) => forgotten).flatMap(cluesToWords);
    assertErased([...(await store.bytes()), ...peer.bytes(), ...bytesIn(shared)], clues);
    const all = [...texts(common), ...changes.flatMap(({ stored }) => stored)];
    for (const side of sides) common = audit(side, all);
  }
  for (const side of sides) assertSound(side, BYSTANDERS.length + common.length);
}

export const syncing = (rig) => meet(rig, rig.roll(2) === 0);
