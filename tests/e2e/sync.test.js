// `sync` between homes: with a file, a server and a database, through a folder, and by itself.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { copyFileSync, existsSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { awaitBackground } from "./background.js";
import { startCluster } from "./cluster.js";
import { range, until } from "./evidence.js";
import { scratch } from "./product.js";
import { jwt, onDisk, serve } from "./serving.js";

const NOTHING = { added: 0, changed: 0, forgotten: 0 };

/** A store with settings of its own for sync. */
function home(t) {
  const box = scratch(t);
  box.env.XDG_DATA_HOME = box.path("data");
  return {
    ...box,
    store: (...words) => box.json("store", ...words).memory.id,
    sync: (...words) => box.json("sync", ...words).peers[0],
    memories: () => box.exported().sort((a, b) => a.id.localeCompare(b.id)),
    current: () => box.exported().flatMap((it) => (it.status === "current" ? [it.text] : [])).sort(),
    /** The message of a command that must fail. */
    refusal(...words) {
      const { status, stdout, stderr } = box.attempt(words);
      assert.equal(status, 1, stdout + stderr);
      return stdout + stderr;
    },
  };
}

const keyFileOf = ({ notes }) => /key is in (.*\.key)/.exec(notes.join())[1];
const filesIn = (folder) => readdirSync(folder).map((name) => join(folder, name));

/** Two homes that have met through a folder. */
function sharing(t, ...options) {
  const [a, b] = [home(t), home(t)];
  const folder = a.path("shared");
  const through = ["--through", folder];
  const first = a.sync(...through, ...options);
  b.sync(...through, ...(options.length > 0 ? options : ["--folder-key-file", keyFileOf(first)]));
  return { a, b, folder, through };
}

test("a sync says when it has made the folder, as its path may be mistyped", (t) => {
  const a = home(t);
  const notes = () => a.sync("--through", a.path("shraed")).notes.join();
  assert.match(notes(), /no folder there/);
  assert.doesNotMatch(notes(), /no folder there/);
});

test("two files merge both ways, and a dry run only says so", (t) => {
  const [a, b] = [home(t), home(t)];
  const other = b.env.MEMORANDUM_STORE;
  const paris = a.store("I live in Paris");
  const locker = b.store("My locker is zq81x");
  const dry = a.sync(other, "--dry-run");
  assert.deepEqual([dry.sent.added, dry.received.added, a.current().length, b.current().length], [1, 1, 1, 1]);
  assert.match(a.run("sync", other), /received 1 new; sent 1 new\./);

  a.run("correct", paris, "I live in Lyon");
  b.run("correct", paris, "I live in Rome");
  a.run("forget", locker, "--yes");
  b.run("correct", locker, "--tag", "gym");
  assert.deepEqual(a.sync(other).sent, { added: 1, changed: 1, forgotten: 1 });
  assert.deepEqual(a.memories(), b.memories());
  assert.deepEqual(b.current(), ["I live in Rome"]);
  assert.equal(b.json("review").pairs[0].older.text, "I live in Lyon");
  assert.ok(!onDisk(a.folder, "zq81x") && !onDisk(b.folder, "zq81x"));
  assert.match(b.run("sync", a.env.MEMORANDUM_STORE), /received nothing; sent nothing/);
  assert.match(a.refusal("sync", a.env.MEMORANDUM_STORE), /that is this store/);
});

test("a store with another key is refused until that key is given", (t) => {
  const [a, b] = [home(t), home(t)];
  const key = b.write("key", "ab".repeat(32));
  b.run("--key-file", key, "store", "I like figs");
  a.store("I like jazz");
  assert.match(a.refusal("sync", b.env.MEMORANDUM_STORE), /key/);
  assert.equal(a.sync(b.env.MEMORANDUM_STORE, "--other-key-file", key).received.added, 1);
  assert.ok(!onDisk(b.folder, "jazz"));
});

test("a team shares one project through a server, and a read-only token only receives", async (t) => {
  const [team, a, b] = [home(t), home(t), home(t)];
  const server = await serve(team);
  a.env.MEMORANDUM_TOKEN = jwt({ sub: "team" });
  a.store("We deploy on Tuesdays", "--scope", "shop");
  a.store("My doctor is zq81x");
  assert.equal(a.sync(server.origin, "--scope", "shop", "--remember").sent.added, 1);
  delete a.env.MEMORANDUM_TOKEN;
  assert.deepEqual(a.sync(server.origin, "--scope", "shop").problems, []);
  assert.match(a.refusal("sync", server.origin), /shares only one scope/);
  assert.ok(!onDisk(team.folder, "zq81x"));

  b.store("We use tabs", "--scope", "shop");
  assert.match(b.refusal("sync", server.origin), /refused the token/);
  const reader = ["sync", server.origin, "--token-file", b.write("token", `${jwt({ sub: "team", read_only: true })}\n`)];
  assert.match(b.refusal(...reader), /received 1 new[^]*read-only/);
  assert.match(b.run(...reader, "--receive-only"), /sent nothing/);
  assert.equal((await server.as("team").exported()).length, 1);
});

test("a database is a peer, and its password is not shown", async (t) => {
  const cluster = await startCluster();
  const database = cluster.scratch(t);
  t.after(() => cluster.remove());
  const [a, b] = [home(t), home(t)];
  const url = database.env.MEMORANDUM_STORE;
  a.store("I like figs");
  assert.ok(!a.run("sync", url).includes(new URL(url).password));
  assert.equal(b.sync(url).received.added, 1);
});

test("a folder is encrypted, and takes only its own key", (t) => {
  const [a, b] = [home(t), home(t)];
  const through = ["--through", a.path("shared")];
  a.store("My locker is zq81x");
  a.sync(...through, "--dry-run");
  assert.ok(!existsSync(a.path("shared")) && !readdirSync(a.path("data/memorandum/sync")).some((it) => it.endsWith(".key")));
  const key = keyFileOf(a.sync(...through));
  assert.equal(statSync(key).mode & 0o077, 0);
  assert.ok(!onDisk(a.path("shared"), "zq81x"));

  b.store("I like figs");
  const before = readdirSync(a.path("shared"));
  assert.match(b.refusal("sync", ...through), /lacks its key/);
  assert.match(b.refusal("sync", ...through, "--no-encryption"), /is encrypted/);
  assert.match(b.refusal("sync", ...through, "--folder-key-file", b.write("wrong", "ab".repeat(32))), /not the key/);
  assert.deepEqual(readdirSync(a.path("shared")), before);
  assert.equal(b.sync(...through, "--folder-key-file", key).received.added, 1);
  assert.equal(a.sync(...through).received.added, 1);
  assert.deepEqual(a.memories(), b.memories());
  assert.deepEqual([b.sync(...through).sent, b.json("health").queued], [NOTHING, 0]);
});

test("forgetting leaves the folder, and neither a backup nor a copy brings it back", (t) => {
  const { a, b, folder, through } = sharing(t, "--no-encryption");
  const locker = a.store("My locker is zq81x");
  a.store("I like figs");
  a.sync(...through);
  copyFileSync(a.env.MEMORANDUM_STORE, a.path("backup"));
  a.store("I like jazz");
  [a, b].forEach((it) => it.sync(...through));
  assert.ok(onDisk(folder, "zq81x"));
  b.run("forget", locker, "--yes");
  [b, a].forEach((it) => it.sync(...through));
  assert.ok(!onDisk(folder, "zq81x"));

  const copy = home(t);
  copyFileSync(a.path("backup"), copy.env.MEMORANDUM_STORE);
  renameSync(a.path("backup"), a.env.MEMORANDUM_STORE);
  copy.store("I like tea");
  for (const it of [a, copy, b, a]) it.sync(...through, "--no-encryption");
  for (const it of [a, b, copy]) {
    assert.deepEqual(it.current(), ["I like figs", "I like jazz", "I like tea"]);
    assert.ok(!onDisk(it.folder, "zq81x"));
  }
  assert.ok(!onDisk(folder, "zq81x"));
  assert.equal(new Set(readdirSync(folder).map((name) => name.slice(0, 16))).size, 3);
});

test("files may be late, partial, doubled, renamed, damaged or newer", (t) => {
  const { a, b, folder, through } = sharing(t);
  const written = ["first", "second", "third"].map((text) => {
    const before = filesIn(folder);
    a.store(`The ${text} note`, "--key", "note");
    a.sync(...through);
    const path = filesIn(folder).find((it) => !before.includes(it));
    return { path, bytes: readFileSync(path) };
  });
  const [first, second, third] = written;
  rmSync(first.path);
  writeFileSync(second.path, second.bytes.subarray(0, 200));
  renameSync(third.path, third.path.replace(".msync", " (conflicted copy).msync"));
  writeFileSync(join(folder, "notes.txt"), "not ours");
  const early = b.sync(...through);
  assert.deepEqual([b.current(), early.problems], [["The third note"], []]);
  assert.match(early.notes.join(), /not all there/);

  const changed = (at, byte) => Buffer.from(first.bytes).fill(byte, at, at + 1);
  writeFileSync(first.path, changed(300, first.bytes[300] ^ 1));
  assert.match(b.refusal("sync", ...through), /is damaged/);
  writeFileSync(first.path, changed(15, 2));
  assert.match(b.refusal("sync", ...through), /newer release/);
  for (const { path, bytes } of written) writeFileSync(path, bytes);
  assert.deepEqual(b.sync(...through).problems, []);
  assert.deepEqual(b.memories(), a.memories());
});

test("the folder does not grow with edits, is filled again when emptied, and a lost device can be retired", (t) => {
  const { a, b, folder, through } = sharing(t, "--no-encryption");
  const id = a.store("My locker is zq81x");
  for (const n of range(40)) {
    a.run("correct", id, "--tag", `t${n}`);
    a.sync(...through);
  }
  assert.ok(filesIn(folder).length <= 19, `${filesIn(folder).length} files`);
  filesIn(folder).forEach((path) => rmSync(path));
  a.sync(...through);
  const device = readdirSync(folder)[0].slice(0, 16);
  a.store("I like figs");
  [a, b].forEach((it) => it.sync(...through));
  assert.deepEqual(b.memories(), a.memories());

  b.run("forget", id, "--yes");
  b.sync(...through, "--retire", device);
  assert.ok(!onDisk(folder, "zq81x") && !readdirSync(folder).some((name) => name.startsWith(device)));
  const next = home(t);
  next.sync(...through, "--no-encryption");
  assert.deepEqual(next.current(), ["I like figs"]);
});

test("a remembered folder carries a fact, its correction and its forgetting to the hook of another clone", async (t) => {
  const { a, b, folder, through } = sharing(t);
  const clone = (it, name) => {
    mkdirSync(it.path(name));
    for (const words of [["init", "-q"], ["remote", "add", "origin", "https://example.com/team/shop.git"]]) {
      assert.equal(spawnSync("git", words, { cwd: it.path(name) }).status, 0);
    }
    return it.path(name);
  };
  const [here, there] = [clone(a, "shop"), clone(b, "work")];
  [a, b].forEach((it) => it.sync(...through, "--remember"));
  const told = async () => {
    await awaitBackground(a.folder);
    // A change here makes a sync due at once.
    b.store(`Seen ${Math.random()}`, "--scope", "other");
    await awaitBackground(b.folder);
    const input = JSON.stringify({ cwd: there, prompt: "When do we deploy?" });
    return b.attempt(["--scope", "auto", "context", "--hook"], { input }).stdout;
  };
  const id = a.store("We deploy on Tuesdays", "--scope", "auto", "--project-dir", here);
  assert.match(await told(), /Tuesdays/);
  const corrected = a.json("correct", id, "We deploy on Fridays").memory.id;
  assert.match(await told(), /^(?![^]*Tuesdays)[^]*Fridays/);
  a.run("forget", id, corrected, "--yes");
  assert.equal(await told(), "");

  const tools = await a.mcp();
  await tools.call("memory_store", { text: "I like figs" });
  await until("the server has synced", () => b.sync().received.added === 1);
  assert.match((await tools.call("memory_health")).sync[0].last_synced, /^20/);
  await tools.client.close();

  await Promise.all([a, b].map((it) => awaitBackground(it.folder)));
  rmSync(folder, { recursive: true });
  assert.match(b.refusal("sync"), /is not there/);
  assert.match(b.run("health"), /last synced 20.*the last try failed: .* is not there/);
  b.run("sync", ...through, "--stop");
  assert.equal(b.json("health").sync, undefined);
});
