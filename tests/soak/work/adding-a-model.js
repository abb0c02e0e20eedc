// A tiny model is added, and gives the store's memories their vectors.
import assert from "node:assert/strict";
import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";

import { assertSound } from "../../e2e/evidence.js";
import { writeFolder } from "../../e2e/model-sources.js";
import { sentenceFiles, tinyBert } from "../../e2e/tiny-bert.js";
import { inGeorgian } from "../../e2e/tiny-tokenizers.js";
import { audit, BYSTANDERS } from "../audit.js";
import { namesIn } from "../stores.js";

/** Only the tiny model reads the two scripts as one. */
const SOUGHT = "I live in Paris";
/** Installing takes a second, so only one episode in so many does it again. */
const INSTALLS = 10;

export async function addingAModel({ store, killer, roll }) {
  const cache = store.env.MEMORANDUM_CACHE_DIR;
  const [source, added] = [join(cache, "tiny"), join(cache, "added")];
  const add = ["model", "add", source, "--reads", "all", "--wait"];
  if (!existsSync(source)) writeFolder(source, { ...tinyBert().files, ...sentenceFiles() });
  store.run("health");

  // The compiled component stays, as compiling takes half a minute.
  if (roll(INSTALLS) === 0 || !existsSync(added)) {
    rmSync(added, { recursive: true, force: true });
    const { died } = await killer.run(store, add, { watched: [{ writes: () => namesIn(added) }] });
    if (died) killer.landed(!existsSync(join(added, "installed.json")));
  }
  const { models } = JSON.parse(await killer.untilDone(store, ["--json", ...add]));
  const { state, queued } = models.find(({ name }) => name === "tiny");
  assert.deepEqual({ state, queued }, { state: "in_use", queued: 0 });
  assert.equal(store.json("recall", inGeorgian(SOUGHT)).results[0]?.text, SOUGHT);
  assertSound(store, BYSTANDERS.length);
  audit(store);
}
