// Sync files, parcels and peers that are too large or too new, under caps on memory and time.
import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { test } from "node:test";

import { bulky, fill, range, texts } from "./evidence.js";
import { assertEnds, assertReason, capped, DIET, endless, ENDLESS, feed, lengthen, MIB, TEA } from "./limits.js";
import { scratch } from "./product.js";
import { site } from "./provider.js";
import { assertProblem, serve } from "./serving.js";

/** An envelope with a right checksum, format 255, and nothing else. */
const NEWER_PARCEL = Buffer.from("d54c8ebe9665bf7bff", "hex");
/** It sorts before the files of every real device, and so is read first. */
const NAME = `${"0".repeat(16)}-${"0".repeat(20)}`;

const sha256 = (...parts) => parts.reduce((hash, part) => hash.update(part), createHash("sha256")).digest();

/** A file with no key and no ids, laid out as docs/sync.md says. Its header may state a false length. */
function syncFile(parcel, { version = 1, statedBytes } = {}) {
  const sealed = (part, bytes) => Buffer.concat([sha256(`${NAME} ${part}`, bytes).subarray(0, 16), bytes]);
  const parts = [sealed("ids", Buffer.alloc(0)), sealed("parcel", parcel)];
  const header = Buffer.alloc(32);
  header.write("memorandum-sync");
  header[15] = version;
  header.writeUInt32LE(parts[0].length, 24);
  header.writeUInt32LE(statedBytes ?? parts[1].length, 28);
  return Buffer.concat([header, sha256(header).subarray(0, 4), ...parts]);
}

/** A store under the caps, another store, and the words that sync either through their folder. */
function sharing(t) {
  const [box, other] = [capped(t), scratch(t)];
  other.env.XDG_DATA_HOME = other.path("data");
  return { box, other, sync: ["sync", "--through", box.path("shared"), "--no-encryption"] };
}

for (const [name, content, reason, zeros = 0] of [
  ["a newer format", syncFile(Buffer.alloc(0), { version: 2 }), /newer release; upgrade/],
  ["a parcel of a newer format", syncFile(NEWER_PARCEL), /newer release; upgrade/],
  ["an endless parcel", syncFile(Buffer.alloc(0), { statedBytes: ENDLESS }), /is damaged/, ENDLESS],
  ["a parcel that is larger than a request", syncFile(Buffer.alloc(8 * MIB - 16)), /4 MiB/],
  ["2 MiB that are no parcel", syncFile(Buffer.alloc(2 * MIB)), /is damaged/],
]) {
  test(`a file with ${name} is named at every sync and left in place, and the rest goes both ways`, async (t) => {
    const { box, other, sync } = sharing(t);
    other.run("store", TEA);
    other.run(...sync);
    const path = box.write(`shared/${NAME}.msync`, content);
    lengthen(path, zeros);
    for (const words of [sync, sync, [...sync, "--full"]]) {
      await assertEnds(box, words, "", 1, new RegExp(`${NAME}.*${reason.source}`));
    }
    assert.deepEqual(texts(box.added()), [TEA]);
    assert.ok(existsSync(path));
    assert.equal(other.attempt(sync).status, 1);
    assert.deepEqual(texts(other.exported()).sort(), [TEA, DIET]);
  });
}

test("memories that fill several requests go through a folder, and straight from a store", async (t) => {
  const { box, other, sync } = sharing(t);
  const long = range(100).map((n) => bulky(`Note ${n}`, 60_000));
  fill(other, long);
  other.run(...sync);
  for (const [receiver, words] of [[box, sync], [capped(t), ["sync", other.env.MEMORANDUM_STORE]]]) {
    await assertEnds(receiver, words, "", 0, /received 100 new/);
    assert.deepEqual(new Set(texts(receiver.added())), new Set(long));
  }
});

test("a server refuses a newer parcel and a long bookmark, and its bookmark stays where it was", async (t) => {
  const alice = (await serve(capped(t))).as("alice");
  await alice.call("store", { text: TEA });
  await alice.call("sync_merge", { peer: "laptop", bookmark: "before" });
  for (const [request, status, error, reason] of [
    [{ parcel: NEWER_PARCEL.toString("base64") }, 400, "invalid_input", /newer release; upgrade/],
    [{ parcel: Buffer.alloc(3 * MIB - 1024).toString("base64") }, 400, "invalid_input", /`parcel` is damaged/],
    [{ bookmark: "x".repeat(3 * MIB) }, 413, "too_large", /`bookmark`.*1 MiB/],
  ]) {
    const reply = await alice.send("/v1/sync_merge", { peer: "laptop", bookmark: "after", ...request });
    assertProblem(reply, status, error);
    assertReason(reply.text, reason);
  }
  assert.equal((await alice.call("sync_bookmark", { peer: "laptop" })).bookmark, "before");
  assert.deepEqual(texts(await alice.exported()), [TEA]);
});

test("a sync stops reading a server's endless reply", async (t) => {
  const box = capped(t);
  for (const name of Object.keys(box.env).filter((name) => /_proxy$/i.test(name))) delete box.env[name];
  const origin = await site(t, (_, response) => feed(response, endless('{"bookmark":"', "x")));
  await assertEnds(box, ["sync", origin], "", 1, /larger than/);
  assert.deepEqual(box.added(), []);
});
