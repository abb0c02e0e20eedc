// The recorded promises: checking descriptions against them, and recording new ones.
import assert from "node:assert/strict";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

import { compare } from "./compare.js";

const FOLDER = fileURLToPath(new URL("snapshots", import.meta.url));
const RECORD = "run `node tests/promises/record.js`, and commit what it writes";

const file = (folder, surface) => join(folder, `${surface}.json`);
const list = (sentences) => sentences.map((sentence) => `\n  ${sentence}`).join("");

/** JSON with sorted keys, and one line for each entry of a section. */
function printed(value, depth = 0) {
  if (depth === 3 || Object.keys(value).length === 0) return JSON.stringify(value);
  const indent = "  ".repeat(depth);
  const lines = Object.keys(value)
    .sort()
    .map((name) => `${indent}  ${JSON.stringify(name)}: ${printed(value[name], depth + 1)}`);
  return `{\n${lines.join(",\n")}\n${indent}}`;
}

/** Throws if a difference from the snapshot is breaking, and gives the others. */
function compatibleChanges(surface, description, folder) {
  const path = file(folder, surface);
  if (!existsSync(path)) return ["all of it: new"];
  const { breaking, compatible } = compare(JSON.parse(readFileSync(path, "utf8")), description);
  assert.ok(breaking.length === 0, `These changes to ${surface} break programs written for a release:${list(breaking)}`);
  return compatible;
}

export function check(surface, description, folder = FOLDER) {
  const changes = compatibleChanges(surface, description, folder);
  assert.ok(changes.length === 0, `These changes to ${surface} are compatible. To protect them, ${RECORD}:${list(changes)}`);
}

/** Writes every snapshot, or none if a change is breaking. Gives the changes. */
export function record(descriptions, folder = FOLDER) {
  const surfaces = Object.entries(descriptions);
  const changes = surfaces.flatMap(([surface, description]) =>
    compatibleChanges(surface, description, folder).map((change) => `${surface}: ${change}`),
  );
  mkdirSync(folder, { recursive: true });
  for (const [surface, description] of surfaces) writeFileSync(file(folder, surface), `${printed(description)}\n`);
  return changes;
}
