// The store is one file, which its owner can copy, replace, remove, mistype or open in another program.
import assert from "node:assert/strict";
import { copyFileSync, existsSync, readdirSync, renameSync, rmSync } from "node:fs";
import { test } from "node:test";

import { assertSound, memoriesIn, memoriesOf, notes, texts, traces, UNKNOWN_ID, until } from "./evidence.js";
import { holdRead, holdWrite } from "./neighbour.js";
import { scratch } from "./product.js";
import { serve } from "./serving.js";
import { JSON_SURFACES, testOn } from "./surfaces.js";
import { greeted } from "./wire.js";

const FACTS = notes(5, "Fact");

/** What a copy of the one file holds. */
function copied(box) {
  copyFileSync(box.path("store.db"), box.path("copy.db"));
  return texts(memoriesIn(box.run("--store", "copy.db", "export")));
}

for (const [ending, end] of Object.entries({ "its input closes": "close", "it is killed while idle": "kill" })) {
  test(`the file alone holds what \`mcp\` stored, once ${ending}`, async (t) => {
    const box = scratch(t);
    const server = await greeted(box.start(["mcp"]));
    for (const text of FACTS) await server.call("memory_store", { text });
    await server[end]();
    assert.deepEqual(copied(box), FACTS);
  });
}

for (const signal of ["SIGTERM", "SIGINT"]) {
  test(`the file alone holds what \`serve\` stored, after ${signal}`, async (t) => {
    const box = scratch(t);
    const server = await serve(box);
    box.env.MEMORANDUM_NAMESPACE = "alice";
    await Promise.all(FACTS.map((text) => server.as("alice").call("store", { text })));
    assert.equal(await server.stop(signal), 0);
    assert.deepEqual(copied(box).sort(), FACTS);
  });
}

test("the file alone holds what two servers stored, once both have left", async (t) => {
  const box = scratch(t);
  const servers = [await greeted(box.start(["mcp"])), await greeted(box.start(["mcp"]))];
  await Promise.all(FACTS.map((text, n) => servers[n % 2].call("memory_store", { text })));
  await Promise.all(servers.map((server) => server.close()));
  assert.deepEqual(copied(box).sort(), FACTS);
});

for (const [how, restore] of Object.entries({ moved: renameSync, copied: copyFileSync })) {
  testOn(JSON_SURFACES, `a backup that is ${how} over the store is the store from then on`, async ({ box, call }) => {
    box.run("--store", "backup.db", "store", "From the backup");
    for (const text of FACTS) await call("store", { text });
    restore(box.path("backup.db"), box.path("store.db"));
    assert.deepEqual(texts((await call("recent")).results), ["From the backup"]);
    await call("store", { text: "After the restore" });
    assert.deepEqual(texts(memoriesOf(box)), ["From the backup", "After the restore"]);
    assertSound(box, 2);
  });
}

testOn(JSON_SURFACES, "calls fail while the store is removed, and use the next one at its path", async ({ box, call, refused }) => {
  await call("store", { text: "Before" });
  rmSync(box.path("store.db"));
  for (const [operation, args] of [["store", { text: "Nowhere" }], ["recall", { query: "before" }]]) {
    const { error, message } = await refused(operation, args);
    assert.equal(error, "unavailable");
    assert.match(message, /removed/);
  }
  box.run("store", "A new start");
  await call("store", { text: "After" });
  assert.deepEqual(texts(memoriesOf(box)), ["A new start", "After"]);
});

test("a write that is under way when the store is replaced fails, and leaves the new store alone", async (t) => {
  const box = scratch(t);
  box.run("--store", "backup.db", "store", "From the backup");
  const server = await greeted(box.start(["mcp"]));
  await server.call("memory_store", { text: "Before" });
  const release = await holdWrite(t, box);
  const reply = server.call("memory_store", { text: "During" });
  await server.request("ping");
  renameSync(box.path("backup.db"), box.path("store.db"));
  await release();
  // The call may have reached either file first, and its reply must say which.
  const { outcome, error } = await reply;
  assert.ok(outcome === "stored" || error === "unavailable");
  await server.close();
  assert.deepEqual(texts(memoriesOf(box)), ["From the backup", ...(outcome ? ["During"] : [])]);
});

test("a command that stores nothing says that a mistyped store is not there, and makes none", (t) => {
  const box = scratch(t);
  for (const words of [
    ["recall", "tea"],
    ["recent"],
    ["get", "--key", "tea"],
    ["context", "tea"],
    ["correct", UNKNOWN_ID, "tea"],
    ["forget", "--key", "tea"],
    ["export"],
    ["maintain"],
    ["namespaces"],
    ["capture"],
  ]) {
    for (const named of [["--store", "typo/store.db"], []]) {
      const { status, stdout, stderr } = box.attempt([...named, ...words]);
      assert.equal(status, 1, words[0]);
      assert.match(stdout + stderr, /no store at \S+store\.db/);
    }
  }
  assert.match(box.json("health").note, /no store at \S+store\.db/);
  assert.deepEqual(readdirSync(box.folder), []);
  box.run("store", "I like tea");
  assert.ok(existsSync(box.path("store.db")));
});

for (const [doing, hold] of Object.entries({ reading: holdRead, writing: holdWrite })) {
  test(`reads go on when a TTL passes while another program is ${doing}`, async (t) => {
    const box = scratch(t);
    box.run("store", "I like tea");
    const { expires_at } = box.json("store", "Tea is in locker zq81x", "--ttl", "5").memory;
    const release = await hold(t, box);
    await until("it expires", () => Date.now() > Date.parse(expires_at));

    // A read that waited for the other program would be stopped here: a lock is waited for for 30 s.
    for (const words of [["recall", "tea"], ["recent"], ["context", "tea"]]) {
      const { status, stdout, stderr } = box.attempt(words, { timeout: 25_000 });
      assert.equal(status, 0, stderr);
      assert.match(stdout, /I like tea/);
      assert.doesNotMatch(stdout, /zq81x/);
    }
    await release();
    box.run("recent");
    assert.deepEqual(traces(box, "zq81x"), []);
  });
}
