import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { fileURLToPath } from "node:url";
import "../../deadlines/watch.js";

export const root = fileURLToPath(new URL("../../..", import.meta.url));

export function built(path) {
  const full = join(root, path);
  if (!existsSync(full)) throw new Error(`${path} is missing: build dist/, then run \`npm run build\``);
  return full;
}

/** A file that a recipe has installed into the build's cache. */
export function cached(path) {
  const full = join(process.env.MEMORANDUM_BUILD_DIR ?? "", path);
  if (!existsSync(full)) throw new Error(`${full} is missing: run this test through ./x`);
  return full;
}

export const installed = (recipe, file) => cached(join(recipe, "node_modules", file));

export function onPath(program) {
  const found = process.env.PATH.split(delimiter)
    .map((folder) => join(folder, program))
    .find((path) => existsSync(path));
  if (!found) throw new Error(`${program} is not on PATH`);
  return found;
}

let scratchRoot;

/** A new folder that lasts until this process exits. */
export function scratch() {
  if (!scratchRoot) {
    scratchRoot = mkdtempSync(join(tmpdir(), "memorandum-js-"));
    process.on("exit", () => rmSync(scratchRoot, { recursive: true, force: true, maxRetries: 3 }));
  }
  return mkdtempSync(join(scratchRoot, "t"));
}

/** The contents of every file in and under a folder. */
export function filesIn(folder) {
  return readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
    const path = join(folder, entry.name);
    return entry.isDirectory() ? filesIn(path) : [readFileSync(path)];
  });
}

export const holds = (folder, text) => filesIn(folder).some((bytes) => bytes.includes(text));
