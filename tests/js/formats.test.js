// The stores and shared folders that each released format left in tests/fixtures open whole, on every host.
import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { cpSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { gunzipSync } from "node:zlib";
import { open } from "../../host/js/src/node/open.js";
import { startCluster } from "../e2e/cluster.js";
import { assertSound, texts } from "../e2e/evidence.js";
import { scratch as product } from "../e2e/product.js";
import { asExported } from "../fixtures/contents.js";
import { inTab, onBinary } from "../fixtures/hosts.js";
import { openStock } from "./hosts/stock.js";
import { launch, visit } from "./rig/browser.js";
import { built, root, scratch } from "./rig/paths.js";
import { serve } from "./rig/server.js";

const FIXTURES = join(root, "tests/fixtures");
const formats = readdirSync(FIXTURES).filter((name) => name.startsWith("format-"));
const parsed = (lines) => lines.trimEnd().split("\n").map((line) => JSON.parse(line));

async function inPostgres(path, t) {
  const cluster = await startCluster();
  t.after(() => cluster.remove());
  writeFileSync(join(cluster.folder, "dump.sql"), gunzipSync(readFileSync(path("postgres.sql.gz"))));
  cluster.run("psql", "-X", "-v", "ON_ERROR_STOP=1", "-f", "dump.sql", cluster.url("postgres"));
  return onBinary(cluster.url("postgres"));
}

async function inBrowser(path, t) {
  const [site, browser] = [await serve(built("dist/site")), await launch()];
  t.after(() => (site.close(), browser.close()));
  const page = await visit(browser, `${site.url}/blank.html`);
  await page.evaluate(async (gzipped) => {
    const folder = await (await navigator.storage.getDirectory()).getDirectoryHandle("memorandum", { create: true });
    const file = await folder.getFileHandle("old.store", { create: true });
    const bytes = new Blob([Uint8Array.from(gzipped)]).stream().pipeThrough(new DecompressionStream("gzip"));
    await bytes.pipeTo(await file.createWritable());
  }, [...readFileSync(path("browser.store.gz"))]);
  return inTab(browser, site, "old");
}

/** A host, the fixture that it opens, and how. It is given a copy of the fixtures, as a function from a name to its path. */
const HOSTS = [
  ["SQLite", "plain", (path) => onBinary(path("plain.sqlite3"))],
  ["encrypted SQLite", "encrypted", (path) => onBinary(path("encrypted.sqlite3"), "--key-file", path("key"))],
  ["a folder, under the stock CLI", "folder", (path) => openStock(path("folder"))],
  ["a folder, in Node", "folder", (path) => open({ folder: path("folder") })],
  ["a folder, under the binary", "folder", (path) => onBinary(path("folder"))],
  ["PostgreSQL", "postgres", inPostgres],
  ["the browser's file", "browser", inBrowser],
];

/** The stores of format 1 are copies of one, and share an export. */
function exportOf(format, fixture) {
  const read = (name) => readFileSync(join(FIXTURES, format, name));
  return parsed(String(format === "format-1" ? read("export.jsonl") : gunzipSync(read(`exports/${fixture}.jsonl.gz`))));
}

/** What format 2 added to the records. A sync carries it. */
async function assertRecordsOfFormat2(memory) {
  const [answer] = (await memory.recall({ query: "crossing the water with a bike", kind: "conversations" })).results;
  assert.deepEqual(
    [answer.text, answer.speaker, answer.stored_by],
    ["Take the Texel ferry, which carries bicycles.", "assistant", { client: "codex", conversation: "offsite", device: "laptop" }],
  );
  assert.deepEqual(texts((await memory.get({ id: answer.id, around: 1 })).before), ["How do we get to the offsite?"]);
  assert.deepEqual(texts((await memory.recent({ pinned: true })).results), ["Answer in short sentences"]);
  assert.deepEqual((await memory.scopes()).scopes.find(({ name }) => name === "garden").aliases, ["yard"]);

  const { pairs } = await memory.review();
  assert.deepEqual([pairs[0].older.text, pairs[0].newer.text, pairs[0].made_apart], ["I drive a van", "I drive a hatchback", true]);
  assert.ok(!pairs.some(({ older }) => older.text.includes("stand-up")), "a pair that was kept is shown again");
}

/** What format 2 keeps beside the records, for this store alone. */
async function assertSettingsOfFormat2(memory, exported) {
  assert.deepEqual(await memory.sync_bookmark({ peer: "laptop" }), { bookmark: "read to here" });
  assert.deepEqual((await memory.capture()).off, ["diary"]);
  // The first memory was stored just before the conversation was forgotten.
  const late = { text: "This was not captured in time", speaker: "user", thread: "gossip", recorded_at: exported[0].recorded_at };
  assert.equal((await memory.import(asExported([late]))).skipped, 1);
}

test("each released format has its fixtures", () => assert.deepEqual(formats, ["format-1", "format-2"]));

for (const format of formats) {
  for (const [host, fixture, openOn] of HOSTS) {
    test(`${format} opens whole: ${host}`, async (t) => {
      const folder = scratch();
      cpSync(join(FIXTURES, format), folder, { recursive: true });
      const read = (name) => readFileSync(join(folder, name), "utf8");
      const memory = await openOn((name) => join(folder, name), t);
      const exported = exportOf(format, fixture);
      const kept = exported.filter(({ text }) => text).length;

      // One more record is stored, which has expired since.
      const { verified, erased, embedded, repaired, dead_letter } = await memory.maintain({ verify: true });
      assert.deepEqual([verified, erased, embedded, repaired, dead_letter], [kept + 1, 1, 0, 0, 0]);
      assert.deepEqual(parsed(await memory.export()), exported);
      assert.equal((await memory.health()).queued, 0);

      for (const [query, found] of [
        ["Казань", /^Любимый/],
        ["寿司", /^Любимый/],
        ["มะม่วง", /^Любимый/],
        ["dietary restrictions", /meat/],
        ["river animals", /Otters/],
        ["renting boats", /boat/],
      ]) {
        const hits = texts((await memory.recall({ query })).results);
        assert.ok(hits.some((text) => found.test(text)), `${query}: ${hits}`);
      }
      const home = await memory.get({ key: "home city" });
      assert.deepEqual(texts([...home.replaced, home.memory, ...home.replaced_by]), ["Lyon", "Paris", "Oslo"].map((city) => `I live in ${city}`));
      const labelled = await memory.recent({ category: "habits", tags: ["food"], thread: "dinner" });
      assert.deepEqual(texts(labelled.results), ["I never eat meat"]);
      if (format !== "format-1") {
        await assertRecordsOfFormat2(memory);
        await assertSettingsOfFormat2(memory, exported);
      }

      const again = await memory.import(read("rows.jsonl"));
      assert.deepEqual([again.imported, again.skipped, again.refused], [0, 1, 0]);
      assert.equal((await memory.store({ text: "Took the morning pill" })).outcome, "duplicate");
      assert.equal((await memory.store({ text: "I eat fish", key: "diet", scope: "kitchen" })).outcome, "replaced");
      assert.equal((await memory.forget({ key: "diet" })).deleted_ids.length, 2);
      await memory.close();
    });
  }
}

for (const format of formats.filter((name) => name !== "format-1")) {
  for (const fixture of ["shared-plain", "shared-encrypted"]) {
    test(`${format} syncs whole, with the remembered peer: ${fixture}`, async (t) => {
      const box = product(t);
      const [store, settings] = [box.env.MEMORANDUM_STORE, box.path("data/memorandum/sync")];
      box.env.XDG_DATA_HOME = box.path("data");
      mkdirSync(settings, { recursive: true });
      // This brings the folder's key too, under the name that it was kept by.
      cpSync(join(FIXTURES, format, fixture), settings, { recursive: true });
      const peers = readFileSync(join(settings, "peers.json"), "utf8").replace("FOLDER", join(settings, "files"));
      const name = createHash("sha256").update(`${store}\ndefault`).digest("hex").slice(0, 16);
      writeFileSync(join(settings, `${name}.json`), peers);
      // A store that is new to a plain folder has to be told that it is one.
      const told = fixture === "shared-plain" ? ["--through", join(settings, "files"), "--no-encryption"] : [];

      assert.deepEqual(box.json("sync", ...told).peers.map(({ problems }) => problems), [[]]);
      const { queued, sync } = box.json("health");
      assert.deepEqual([queued, sync.length], [0, 1]);
      const byId = (lines) => lines.toSorted((a, b) => a.id.localeCompare(b.id));
      const exported = exportOf(format, fixture);
      assert.deepEqual(byId(box.exported()), byId(exported));
      assertSound(box, exported.filter(({ text }) => text).length);
      assert.deepEqual(box.json("get", "--key", "printer").memory.tags, ["attic"]);
      assert.deepEqual(box.json("recent", "--category", "habits").results, []);
      await assertRecordsOfFormat2(onBinary(store));
    });
  }
}
