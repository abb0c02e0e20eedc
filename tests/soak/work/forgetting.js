// A forgotten memory's words, vectors and codes are sought in the store's bytes.
import { assertSound, fill, range, texts } from "../../e2e/evidence.js";
import { assertAllThere, cluesToMeaning } from "../../e2e/remains.js";
import { assertErased, audit, BYSTANDERS, cluesToWords, phrase, word } from "../audit.js";
import { killAmong } from "../calls.js";

const [MEMORIES, AT_ONCE] = [40, 3];

export async function forgetting({ store, killer, roll }) {
  const rows = range(MEMORIES).map(() => ({ text: phrase(roll), key: word(roll) }));
  fill(store, rows);
  const all = audit(store, texts(rows));
  const bytes = await store.bytes();
  const clues = new Map(all.map(({ id, text, key }) => [id, [...cluesToWords(`${text} ${key}`), ...cluesToMeaning(bytes, id)]]));
  assertAllThere(bytes, new Map([...clues.values()].flat()));
  const assertGone = async (memories) => assertErased(await store.bytes(), memories.flatMap(({ id }) => clues.get(id)));
  const lacking = (memories, kept) => memories.filter(({ id }) => kept.every((it) => it.id !== id));

  let kept = [...all];
  while (kept.length >= AT_ONCE && !killer.isDone) {
    const sent = kept.splice(roll(kept.length - AT_ONCE + 1), AT_ONCE);
    const answered = await killAmong(killer, store, sent.map(({ id }) => ["memory_forget", { ids: [id] }]));
    // Before another process could finish the work.
    await assertGone(sent.filter((_, n) => answered[n]));
    kept = audit(store, texts(kept), texts(sent.filter((_, n) => !answered[n])));
    await assertGone(lacking(sent, kept));
  }
  assertSound(store, BYSTANDERS.length + kept.length);
  await assertGone(lacking(all, kept));
}
