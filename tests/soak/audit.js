// The memories that the soak makes up, and the checks that a store has kept its promises about them.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";

import { memoriesIn, memoriesOf, range, texts } from "../e2e/evidence.js";
import { remains } from "../e2e/remains.js";
import { fixture } from "./stores.js";

/** Every store starts with these, and no work may touch them. */
export const BYSTANDERS = memoriesIn(readFileSync(fixture("export.jsonl"), "utf8"));

/** It is in no other memory, so a search of the bytes for it finds only this one. */
export const word = (roll) => `zq${String.fromCharCode(...range(8).map(() => 97 + roll(26)))}`;
export const phrase = (roll) => `${word(roll)} ${word(roll)}`;

/** The store has each text of `kept` once, those of `maybe` at most once, and no other. Gives those memories. */
export function audit(store, kept = [], maybe = []) {
  const all = memoriesOf(store);
  assert.deepEqual(all.slice(0, BYSTANDERS.length), BYSTANDERS, "a memory that nobody touched has changed");
  const memories = all.slice(BYSTANDERS.length);
  const [found, allowed] = [texts(memories), new Set([...kept, ...maybe])];
  assertNone(kept.filter((text) => !found.includes(text)), "acknowledged, but lost");
  assertNone(found.filter((text) => !allowed.delete(text)), "forgotten or stored twice, but there");
  return memories;
}

/** The words of a text, as clues for `assertErased`. */
export const cluesToWords = (text) => text.split(" ").map((it) => [it, [Buffer.from(it)]]);

export function assertErased(bytes, clues) {
  assertNone(remains(bytes, new Map(clues)), "to be erased, but still in the bytes");
}

function assertNone(names, fault) {
  assert.ok(names.length === 0, `${fault}: ${names.join(", ")}`);
}
