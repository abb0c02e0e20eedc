// The browser's storage on a simulated disk, where a crash can be put at every step.
import assert from "node:assert/strict";
import { test } from "node:test";
import { isDeepStrictEqual } from "node:util";
import { EMPTY_ROOT, writeRoot } from "../../host/js/src/browser/file-format.js";
import { FileStorage } from "../../host/js/src/browser/file-storage.js";
import { dice, FailingDisk } from "./rig/failing-disk.js";

const MIB = 1024 * 1024;

function attached(disk, storage = new FileStorage()) {
  storage.attach(disk);
  return storage;
}

function contents(storage) {
  const { entries } = storage.scan("", undefined, 1e6);
  return Object.fromEntries(entries.map(({ key, value }) => [key, Buffer.from(value).toString()]));
}

function commit(storage, puts, deletes = [], erase = false) {
  const { revision } = storage.get([]);
  const entries = Object.entries(puts).map(([key, value]) => ({ key, value: Buffer.from(value) }));
  storage.commit({ expected: revision, next: revision + 1n, puts: entries, deletes, erase });
}

test("a power loss at any step of the first commit leaves a store that works", () => {
  const roll = dice(1);
  for (let steps = 0; steps < 7; steps += 1) {
    for (let trial = 0; trial < 6; trial += 1) {
      const disk = Object.assign(new FailingDisk(), { stepsLeft: steps });
      assert.throws(() => commit(attached(disk), { a: "1" }), /died/);
      disk.losePower(roll);
      disk.stepsLeft = Infinity;
      commit(attached(disk), { b: "2" });
      assert.deepEqual(contents(attached(disk)), { b: "2" });
    }
  }
});

test("through crashes and power losses, commits are whole and erasures get finished", () => {
  const roll = dice(2);
  const disk = new FailingDisk();
  const tabs = [new FileStorage(), new FileStorage()];
  const outcomes = { acknowledged: 0, applied: 0, lost: 0 };
  let model = {};
  for (let turn = 0; turn < 700; turn += 1) {
    const [put, deleted] = [`k${roll(12)}`, `k${roll(12)}`];
    const [puts, deletes] = [{ [put]: `<${turn}>`.repeat(roll(400)) }, put === deleted ? [] : [deleted]];
    const erase = roll(8) === 0;
    const changed = { ...model, ...puts };
    for (const key of deletes) delete changed[key];

    disk.stepsLeft = roll(3) === 0 ? roll(erase ? 16 : 7) : Infinity;
    let acknowledged = true;
    try {
      commit(attached(disk, tabs[roll(2)]), puts, deletes, erase);
    } catch (error) {
      assert.match(error.message, /died/);
      acknowledged = false;
    }
    disk.stepsLeft = Infinity;
    disk.losePower(roll);

    const found = contents(attached(disk));
    const applied = isDeepStrictEqual(found, changed);
    if (!applied) assert.deepEqual(found, acknowledged ? changed : model, `turn ${turn}`);
    outcomes[acknowledged ? "acknowledged" : applied ? "applied" : "lost"] += 1;
    if (erase && applied && !isDeepStrictEqual(model, changed)) {
      const marks = (text) => new Set(text.match(/<\d+>/g));
      assert.deepEqual(marks(disk.bytes.toString("latin1")), marks(Object.values(found).join("")), `turn ${turn}`);
    }
    model = found;
  }
  assert.ok(Object.values(outcomes).every((count) => count > 5), JSON.stringify(outcomes));
});

test("a root that a dead tab never flushed does not endanger the commit before it", () => {
  for (let seed = 0; seed < 20; seed += 1) {
    const disk = new FailingDisk();
    commit(attached(disk), { a: "first" });
    disk.stepsLeft = 5;
    assert.throws(() => commit(attached(disk), { a: "other" }), /died/);
    disk.stepsLeft = 1;
    assert.deepEqual(contents(attached(disk)), { a: "other" });
    assert.throws(() => commit(attached(disk), { b: "third" }), /died/);
    disk.losePower(dice(seed * 7919));
    assert.match(JSON.stringify(contents(attached(disk))), /^{"a":"(first|other)"}$/);
  }
});

test("the file follows what it holds, not how often it was written", () => {
  const roll = dice(3);
  const disk = new FailingDisk();
  const storage = attached(disk);
  const keys = Array.from({ length: 20 }, (_, index) => `k${index}`);
  for (let turn = 0; turn < 3000; turn += 1) commit(storage, { [keys[roll(20)]]: "x".repeat(roll(100_000)) });
  assert.ok(disk.getSize() < 7 * MIB, `${disk.getSize()} bytes after writing 150 MB`);

  commit(storage, { large: "x".repeat(20 * MIB) });
  commit(storage, {}, ["large"], true);
  assert.ok(disk.getSize() < 7 * MIB, `${disk.getSize()} bytes after erasing`);
});

test("a full quota refuses a write, loses nothing, and still lets an erasure make room", () => {
  const disk = Object.assign(new FailingDisk(), { quota: 8 * MIB });
  const storage = attached(disk);
  const value = "x".repeat(MIB / 2);
  const kept = {};
  assert.throws(() => {
    for (let index = 0; index < 20; index += 1) {
      commit(storage, { [`k${index}`]: value });
      kept[`k${index}`] = value;
    }
  }, /quota for this site is full/);
  assert.deepEqual(contents(attached(disk)), kept);

  commit(storage, { k0: "y".repeat(MIB) }, ["k1", "k2", "k3"], true);
  commit(storage, { later: value });
  assert.equal(contents(attached(disk)).later, value);
});

test("a damaged file and a newer format are told apart, and left untouched", () => {
  const spoil = {
    damaged: (disk) => disk.bytes.fill(7, 0, 8192),
    "damaged, and was left": (disk) => disk.bytes.write("#", disk.bytes.indexOf('"puts"')),
    "newer release": (disk) => writeRoot(disk, { ...EMPTY_ROOT, format: 2, sequence: 2 }),
  };
  for (const [message, action] of Object.entries(spoil)) {
    const disk = new FailingDisk();
    commit(attached(disk), { a: "1" });
    action(disk);
    const before = Buffer.from(disk.bytes);
    assert.throws(() => commit(attached(disk), { b: "2" }), new RegExp(message));
    assert.ok(disk.bytes.equals(before));
  }
});
