// The files component as Node lends it a folder.
import assert from "node:assert/strict";
import fs from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import { test } from "node:test";
import { folderStorage } from "../../host/js/src/node/folder-storage.js";
import { filesIn, holds, scratch } from "./rig/paths.js";

const CHANGES = ["writeSync", "fsyncSync", "linkSync", "renameSync", "unlinkSync", "mkdirSync", "rmdirSync"];

/** Runs an action while `observe` is told of each change to the disk, before it happens. */
function watching(observe, action) {
  const originals = Object.fromEntries(CHANGES.map((name) => [name, fs[name]]));
  for (const name of CHANGES) {
    fs[name] = (...parameters) => {
      observe(name, ...parameters);
      return originals[name](...parameters);
    };
  }
  syncBuiltinESMExports();
  try {
    return action();
  } finally {
    Object.assign(fs, originals);
    syncBuiltinESMExports();
  }
}

function commit(storage, puts, deletes = [], erase = false) {
  const { revision } = storage.get([]);
  const entries = Object.entries(puts).map(([key, value]) => ({ key, value: Buffer.from(value) }));
  storage.commit({ expected: revision, next: revision + 1n, puts: entries, deletes, erase });
}

test("a commit syncs its file before publishing it, and its folder afterwards", async () => {
  const { storage } = await folderStorage(scratch());
  commit(storage, { a: "1" });
  const steps = [];
  const observe = (name, fd) => steps.push(name === "fsyncSync" ? `sync-${fs.fstatSync(fd).isDirectory() ? "folder" : "file"}` : name);
  watching(observe, () => commit(storage, { b: "2" }));
  assert.match(steps.join(" "), /writeSync sync-file .*linkSync .*sync-folder/);
});

test("an erasing commit that dies at any step is whole or absent, and the next run finishes it", async () => {
  const outcomes = new Set();
  for (let steps = 0; !outcomes.has("acknowledged"); steps += 1) {
    const folder = scratch();
    const dying = await folderStorage(folder);
    commit(dying.storage, { secret: "zq81x", kept: "1" });
    let left = steps;
    const die = () => {
      if (left-- <= 0) throw new WebAssembly.RuntimeError("killed");
    };
    try {
      watching(die, () => commit(dying.storage, { added: "2" }, ["secret"], true));
      outcomes.add("acknowledged");
    } catch (error) {
      assert.match(error.message, /killed/);
    }
    dying.release();

    const { storage, release } = await folderStorage(folder);
    const keys = storage.scan("", undefined, 10).entries.map(({ key }) => key).join();
    assert.match(keys, /^(added,kept|kept,secret)$/, `after ${steps} steps`);
    assert.equal(holds(folder, "zq81x"), keys.includes("secret"), `after ${steps} steps`);
    outcomes.add(keys);
    commit(storage, { later: "3" });
    release();
  }
  assert.equal(outcomes.size, 3);
});

test("a disk that fills at any step of an erasing commit says so, and the same instance goes on once there is room", async () => {
  const full = Object.assign(new Error("no space left on device"), { code: "ENOSPC", syscall: "write" });
  const outcomes = new Set();
  for (let steps = 0; !outcomes.has("acknowledged"); steps += 1) {
    const folder = scratch();
    const { storage, release } = await folderStorage(folder);
    const keys = () => storage.scan("", undefined, 10).entries.map(({ key }) => key).join();
    commit(storage, { secret: "zq81x", kept: "1" });
    let left = steps;
    const fill = (name) => {
      if (!/unlink|rmdir/.test(name) && left-- <= 0) throw full;
    };
    try {
      watching(fill, () => commit(storage, { added: "2" }, ["secret"], true));
      assert.ok(!holds(folder, "zq81x"), `after ${steps} steps`);
      outcomes.add("acknowledged");
    } catch (error) {
      if (error.payload?.tag !== "unavailable") throw error;
      assert.match(error.payload.val, /the disk is full/);
    }

    const whileFull = watching(fill, keys);
    assert.match(whileFull, /^(added,kept|kept,secret)$/, `after ${steps} steps`);
    assert.equal(keys(), whileFull);
    assert.equal(holds(folder, "zq81x"), whileFull.includes("secret"), `after ${steps} steps`);
    outcomes.add(whileFull);
    commit(storage, { later: "3" });
    release();
  }
  assert.equal(outcomes.size, 3);
});

test("the folder follows what it holds, not how often it was written", async () => {
  const folder = scratch();
  const { storage } = await folderStorage(folder);
  let [mostFiles, mostBytes] = [0, 0];
  for (let turn = 1; turn <= 1200; turn += 1) {
    commit(storage, { [`k${turn % 10}`]: String(turn).padEnd(20_000, "x") });
    if (turn % 37 !== 0) continue;
    const files = filesIn(folder);
    mostFiles = Math.max(mostFiles, files.length);
    mostBytes = Math.max(mostBytes, files.reduce((sum, { length }) => sum + length, 0));
  }
  assert.ok(mostFiles < 300 && mostBytes < 6e6, `${mostFiles} files and ${mostBytes} bytes while writing 24 MB`);
  const [value] = (await folderStorage(folder)).storage.get(["k0"]).values;
  assert.match(Buffer.from(value).toString(), /^1200x+$/);
});
