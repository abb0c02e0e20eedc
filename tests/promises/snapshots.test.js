// What the check demands, and what recording refuses.
import assert from "node:assert/strict";
import { test } from "node:test";

import { scratch } from "../e2e/product.js";
import { check, record } from "./snapshots.js";

const offering = (...flags) => ({ recall: { takes: Object.fromEntries(flags.map((flag) => [flag, { type: "flag" }])) } });
const RECORD_IT = /node tests\/promises\/record\.js/;

test("a surface without a snapshot fails until it is recorded", (t) => {
  const { folder } = scratch(t);
  assert.throws(() => check("cli", offering("--a"), folder), RECORD_IT);
  record({ cli: offering("--a") }, folder);
  check("cli", offering("--a"), folder);
});

test("an addition fails until it is recorded, and is protected from then on", (t) => {
  const { folder } = scratch(t);
  record({ cli: offering("--a") }, folder);
  assert.throws(() => check("cli", offering("--a", "--b"), folder), RECORD_IT);
  record({ cli: offering("--a", "--b") }, folder);
  check("cli", offering("--a", "--b"), folder);
  assert.throws(() => check("cli", offering("--a"), folder), /break.*\n.*--b: gone/);
});

test("a breaking change is not recorded, nor is anything beside it", (t) => {
  const { folder } = scratch(t);
  record({ first: offering("--a"), second: offering("--a") }, folder);
  assert.throws(() => record({ first: offering("--a", "--b"), second: offering() }, folder), /--a: gone/);
  check("first", offering("--a"), folder);
  check("second", offering("--a"), folder);
});
