// Memories to erase, and a search for what is left of them in a store's bytes. docs/format.md gives the layouts.
import assert from "node:assert/strict";

import { range } from "./evidence.js";

/** They share no word with each other, or with any other memory. */
export const TO_FORGET = {
  text: "The quokkaberry allergy was confirmed by doctor Vexlorn",
  key: "xylarium diagnosis",
  scope: "brindlewick",
  category: "plovermoss",
  tags: ["juniperquill"],
  source: "thornquist",
  thread: "marrowglen",
  metadata: { ward: "zq81x" },
};
export const CORRECTION = "Doctor Vexlorn ruled out the quokkaberry allergy";
export const TO_EXPIRE = {
  text: "Ondrathek hides the spare keycard behind a fennelwisp",
  key: "gallowmere hideaway",
  scope: "sedgewhistle",
  category: "harrowplume",
  tags: ["wrenhollow"],
  source: "ashgrimble",
  thread: "quillfarrow",
  metadata: { floor: "zq27y" },
};

const [ID, HASH, SCALE, VALUES] = [16, 8, 4, 384];
/** The length of a vector, as a varint. */
const LENGTH = Buffer.from([0x80, 0x03]);
/** SQLite splits a long value over pages, so a vector may be there without being in one piece. */
const VECTOR_PIECE = 32;
const CODE_PIECE = 16;
/** Only a word's start, so that a stemmed form is found too. */
const STEM = 7;

/** `count` pieces of `length` bytes, `stride` apart. */
const cut = (bytes, start, count, length, stride = length) =>
  range(count).map((n) => bytes.subarray(start + n * stride, start + n * stride + length));

/** What follows each occurrence of the id. */
function* after(files, id) {
  const needle = Buffer.from(id.replaceAll("-", ""), "hex");
  for (const file of files) {
    for (let at = file.indexOf(needle); at >= 0; at = file.indexOf(needle, at + 1)) yield file.subarray(at + ID);
  }
}

/** The hash of a memory's key, and its two vectors: one for the text and one for the key. */
function vectorsOf(files, id) {
  const first = HASH + 1 + SCALE + LENGTH.length;
  const value = [...after(files, id)].find((rest) => rest[HASH] === 2 && rest.subarray(first - LENGTH.length, first).equals(LENGTH));
  assert.ok(value, `${id} has no vectors`);
  return { key: value.subarray(0, HASH), vectors: cut(value, first, 2, VALUES, SCALE + LENGTH.length + VALUES) };
}

/** Every hash on a memory's card. They start two before that of its key, and each list has fewer than 128. */
function hashesOf(files, id, key) {
  const MOST_BEFORE_KEY = 80;
  const card = [...after(files, id)].find((rest) => rest.subarray(0, MOST_BEFORE_KEY).indexOf(key) > 2 * HASH);
  assert.ok(card, `${id} has no card`);
  let at = card.indexOf(key) - 2 * HASH;
  const take = (count, stride) => cut(card, (at += count * stride) - count * stride, count, HASH, stride);
  const list = (stride) => take(card[at++], stride);
  const [names, tags] = [take(4, HASH), list(HASH)];
  // Its language, its length and its flags.
  at += 3;
  return [...names, ...tags, ...list(HASH + 1), ...list(HASH)];
}

/** A bit for each value, set if it is positive. */
const codeOf = (vector) => Buffer.from(cut(vector, 0, VALUES / 8, 8).map((byte) => byte.reduceRight((bits, x) => (bits << 1) | (x > 0 && x < 128), 0)));

/** The clues to what a memory with a key means: its vectors and their codes, as the files have them. */
export const cluesToMeaning = (files, id) =>
  vectorsOf(files, id).vectors.flatMap((vector, n) => [
    [`code ${n} of ${id}`, cut(codeOf(vector), 0, VALUES / 8 / CODE_PIECE, CODE_PIECE)],
    [`vector ${n} of ${id}`, cut(vector, 0, VALUES / VECTOR_PIECE, VECTOR_PIECE)],
  ]);

/** What would give a memory away: a map from each clue's name to pieces of it. The hashes and vectors are read from the files. */
export function cluesTo(files, { id, text, key, scope, category, tags, source, thread, metadata }) {
  const fields = [text, key, scope, category, tags, source, thread, Object.values(metadata ?? {})].flat();
  const rare = fields.join(" ").match(/\w{7,}|zq\w+/g);
  const spellings = (words) => [words, words.toLowerCase()].map((spelling) => Buffer.from(spelling));
  return new Map([
    ...[text, key, ...rare.map((word) => word.slice(0, STEM))].map((words) => [words, spellings(words)]),
    [`the hashes of ${id}`, hashesOf(files, id, vectorsOf(files, id).key)],
    ...cluesToMeaning(files, id),
  ]);
}

/** The names of the clues of which any piece is in the files. */
export const remains = (files, clues) =>
  [...clues.keys()].filter((name) => clues.get(name).some((piece) => files.some((file) => file.includes(piece))));

/** The search works: it finds each clue while the memories are still there. */
export const assertAllThere = (files, clues) => assert.deepEqual(remains(files, clues), [...clues.keys()]);
