// Each memory replaces an earlier one, so that a write that was applied in part would show in the history.
import { assertChained, assertSound, range, texts } from "../../e2e/evidence.js";
import { audit, BYSTANDERS, phrase } from "../audit.js";
import { killAmong } from "../calls.js";

const KEYS = ["first", "second", "third"];
/** Enough for more commits than a generation of a folder holds. */
const ROUNDS = 80;

export async function storing({ store, killer, roll }) {
  let kept = audit(store);
  for (let round = 0; round < ROUNDS && !killer.isDone; round++) {
    const sent = range(4).map(() => ({ text: phrase(roll), key: KEYS[roll(KEYS.length)] }));
    const answered = await killAmong(killer, store, sent.map((memory) => ["memory_store", memory]));
    kept = audit(store, texts([...kept, ...sent.filter((_, n) => answered[n])]), texts(sent));
    for (const key of KEYS) assertChained(kept.filter((memory) => memory.key === key));
  }
  assertSound(store, BYSTANDERS.length + kept.length);
}
