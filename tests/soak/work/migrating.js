// The first call migrates the store, and each later one carries on from where the last was killed.
import assert from "node:assert/strict";

import { assertClean } from "../../e2e/evidence.js";
import { assertAllThere } from "../../e2e/remains.js";
import { assertErased, audit, BYSTANDERS, cluesToWords } from "../audit.js";

/** A word of the fixture's memory that has expired. */
const EXPIRED = cluesToWords("lapses");

export async function migrating({ store, killer }) {
  assertAllThere(await store.bytes(), new Map(EXPIRED));
  const { results } = JSON.parse(await killer.untilDone(store, ["--json", "recall", "river animals"]));
  assert.ok(results.some(({ text }) => text.includes("Otters")), "a memory has lost its vectors");
  assertErased(await store.bytes(), EXPIRED);
  const maintained = store.json("maintain", "--verify");
  assertClean(maintained, BYSTANDERS.length);
  assert.equal(maintained.embedded, 0);
  audit(store);
}
