// Turns a table of changes into tests of how each is judged.
import assert from "node:assert/strict";
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { test } from "node:test";

import { scratch } from "../e2e/product.js";
import { compare } from "./compare.js";

/**
 * `describe(change, t)` describes a sample after a change, or as it is without one. A row is a name, a change and what
 * the report must mention. An `unnoticed` change is not reported at all.
 */
export function judge(describe, { breaking = [], compatible = [], unnoticed = [] }) {
  let original;
  const found = async (change, t) => compare(await (original ??= describe(undefined, t)), await describe(change, t));
  const assertMentions = (sentences, words) =>
    assert.ok(
      sentences.some((sentence) => sentence.includes(words)),
      `"${words}" is not in ${JSON.stringify(sentences)}`,
    );

  for (const [name, change, words] of breaking) {
    test(`breaking: ${name}`, async (t) => assertMentions((await found(change, t)).breaking, words));
  }
  for (const [name, change, words] of compatible) {
    test(`compatible: ${name}`, async (t) => {
      const report = await found(change, t);
      assert.deepEqual(report.breaking, []);
      assertMentions(report.compatible, words);
    });
  }
  for (const [name, change] of unnoticed) {
    test(`unnoticed: ${name}`, async (t) => assert.deepEqual(await found(change, t), { breaking: [], compatible: [] }));
  }
}

/** A copy of the data, after `change` has had its way with it. */
export function changed(sample, change = () => {}) {
  const copy = structuredClone(sample);
  change(copy);
  return copy;
}

/** The texts after replacements, given as `[old, new, old, new…]`. Each applies to the first text that has `old`. */
export function edited(texts, replacements = []) {
  const copy = { ...texts };
  for (let index = 0; index < replacements.length; index += 2) {
    const [old, replacement] = replacements.slice(index);
    const name = Object.keys(copy).find((name) => copy[name].includes(old));
    assert.ok(name, `the sample has no ${old}`);
    copy[name] = copy[name].replace(old, () => replacement);
  }
  return copy;
}

/** A scratch folder with those of these files that are not blank. */
export function folderOf(t, files) {
  const { folder, path } = scratch(t);
  for (const [name, text] of Object.entries(files).filter(([, text]) => text.trim())) {
    mkdirSync(dirname(path(name)), { recursive: true });
    writeFileSync(path(name), text);
  }
  return folder;
}
