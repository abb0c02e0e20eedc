// Conversations grow while the process that captures them is killed, and now and then a turn is forgotten.
import { appendFileSync, mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";

import { stopBackground } from "../../e2e/background.js";
import { assertSound, jsonLines, range, texts } from "../../e2e/evidence.js";
import { assertErased, audit, BYSTANDERS, cluesToWords, phrase, word } from "../audit.js";

const [ROUNDS, CONVERSATIONS] = [40, 3];
const HOOK = ["capture", "--hook"];
/** What the hook leaves running. */
const CAPTURE = ["--afterwards", ...HOOK];

export async function capturing({ store, killer, roll }) {
  const cwd = store.path("transcripts");
  for (const folder of [cwd, join(store.env.MEMORANDUM_CACHE_DIR, "captures")]) rmSync(folder, { recursive: true, force: true });
  mkdirSync(cwd);
  const conversations = range(CONVERSATIONS).map(() => word(roll));
  const transcriptOf = (id) => join(cwd, `${id}.jsonl`);
  const [said, unwanted] = [new Set(), []];

  function say(sessionId) {
    const [text, secret] = [phrase(roll), word(roll)];
    const message = { role: "user", content: `${text}<private>${secret}</private>` };
    const record = { type: "user", uuid: word(roll), sessionId, cwd, timestamp: new Date().toISOString(), message };
    appendFileSync(transcriptOf(sessionId), jsonLines([record]));
    said.add(text);
    unwanted.push(...cluesToWords(secret));
  }

  /** A command leaves a process to embed the turns, whose writes would be taken for those of the next. */
  async function hush() {
    await stopBackground(store.folder);
    await store.settle();
  }

  let kept = audit(store);
  for (const session_id of conversations) {
    store.attempt(HOOK, { input: JSON.stringify({ hook_event_name: "Stop", session_id, cwd, transcript_path: transcriptOf(session_id) }) });
  }
  for (let round = 0; round < ROUNDS && !killer.isDone; round++) {
    await hush();
    conversations.forEach(say);
    const { died } = await killer.run(store, CAPTURE);
    kept = audit(store, texts(kept), said);
    if (died) killer.landed(kept.length < said.size);
    if (kept.length > 0 && roll(5) === 0) {
      const { id, text } = kept.pop();
      store.run("forget", id, "--yes");
      said.delete(text);
      unwanted.push(...cluesToWords(text));
    }
    assertErased(await store.bytes(), unwanted);
  }
  await hush();
  store.run(...CAPTURE);
  audit(store, [...said]);
  assertSound(store, BYSTANDERS.length + said.size);
  assertErased(await store.bytes(), unwanted);
}
