// The soak passes on a sound product, and fails when its store is tampered with.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";

import { dice } from "../js/rig/failing-disk.js";
import { Killer } from "../soak/killer.js";
import { STORES } from "../soak/stores.js";
import { WORK } from "../soak/work/index.js";
import { sharedCache } from "./hub.js";

const SOAK = fileURLToPath(new URL("../soak/soak.js", import.meta.url));

/** Each leaves bytes in a store where the product does not look. */
const HIDE = {
  sqlite: (store, bytes) => store.write("store.db-old", bytes),
  folder: (store, bytes) => writeFileSync(join(store.env.MEMORANDUM_STORE, "old"), bytes),
  postgres: (store, bytes) => store.sql(`INSERT INTO memorandum_entries VALUES ('old', gen_random_uuid(), '\\x${bytes.toString("hex")}')`),
};

test("a short soak kills each kind of work that needs no compiling", () => {
  const work = Object.keys(WORK).filter((name) => name !== "adding-a-model");
  const table = execFileSync(process.execPath, [SOAK, "45", ...work.flatMap((name) => ["--work", name])], { encoding: "utf8" });
  assert.match(table, /^syncing, postgres +\d+ +\d+ .*\nall +45 /m);
});

for (const [name, open] of Object.entries(STORES)) {
  test(`the soak notices tampering: ${name}`, async (t) => {
    const store = await open(t, sharedCache(t));

    /** After each command that the work has killed, `tamper` is given the store's bytes from before it. */
    async function episode(work, tamper) {
      const roll = dice(1);
      const killer = new Killer(Infinity, roll);
      const run = killer.run.bind(killer);
      killer.run = async (...given) => {
        const before = Buffer.concat(await store.bytes());
        const outcome = await run(...given);
        await tamper(before);
        return outcome;
      };
      await store.reset();
      await work({ store, killer, roll });
    }

    await assert.rejects(episode(WORK.storing, store.reset), /acknowledged, but lost: zq/);
    const words = (bytes) => Buffer.from(bytes.toString("latin1").match(/zq[a-z]{8}/g).join(" "));
    await assert.rejects(episode(WORK.forgetting, (before) => HIDE[name](store, words(before))), /still in the bytes: zq/);
    if (name !== "sqlite") return;
    const withoutWords = (bytes) => Buffer.from(bytes.toString("latin1").replaceAll("zq", "--"), "latin1");
    await assert.rejects(episode(WORK.forgetting, (before) => HIDE[name](store, withoutWords(before))), /still in the bytes: (code|vector) /);
  });
}
