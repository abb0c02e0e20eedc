// Filling a store, and looking at what it holds.
import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";

export const UNKNOWN_ID = "00000000-0000-4000-8000-000000000000";

export const range = (length) => Array.from({ length }, (_, n) => n);
export const texts = (memories) => memories.map(({ text }) => text);
export const ids = (memories) => memories.map(({ id }) => id);
export const jsonLines = (rows) => rows.map((row) => `${JSON.stringify(row)}\n`).join("");

/** A text of that many bytes which is quick to embed, as the model takes an endless word for one token. */
export const bulky = (start, bytes) => `${start} `.padEnd(bytes, "o");

/** Imports rows, or bare texts. */
export function fill(box, rows, ...words) {
  const input = jsonLines(rows.map((row) => (typeof row === "string" ? { text: row } : row)));
  const { status, stdout, stderr } = box.attempt(["--json", "import", "--from", "native", "-", ...words], { input });
  assert.equal(status, 0, stdout + stderr);
  return JSON.parse(stdout);
}

/** Those of the words that are in the bytes of the store's files, in either case. */
export function traces(box, ...words) {
  const files = readdirSync(box.folder).filter((name) => name.startsWith("store.db"));
  assert.ok(files.includes("store.db"));
  const bytes = files.map((name) => readFileSync(box.path(name), "latin1").toLowerCase());
  return words.filter((word) => bytes.some((file) => file.includes(word.toLowerCase())));
}

/** Waits for a condition. The limit only keeps a failing test from hanging. */
export async function until(what, holds) {
  for (let tries = 0; !(await holds()); tries++) {
    assert.ok(tries < 1200, `gave up waiting until ${what}`);
    await sleep(50);
  }
}
