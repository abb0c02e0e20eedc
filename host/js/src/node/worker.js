// Holds the component, so that embedding and fsync do not stall the application's event loop.
import { closeSync, fsyncSync, mkdirSync, openSync, readdirSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { parentPort } from "node:worker_threads";
import { modules } from "../../generated/memorandum.modules.js";
import { answerCalls } from "../channel.js";
import { messageOf } from "../error.js";
import { Guest } from "../guest.js";
import { compile } from "./compile.js";
import { folderStorage } from "./folder-storage.js";

/** @param {{ folder: string }} place */
async function open({ folder }) {
  try {
    makeFolder(folder);
  } catch (error) {
    throw new Error(`Cannot keep a store in ${folder}: ${messageOf(error)}`, { cause: error });
  }
  const guest = new Guest(await compile(modules), () => folderStorage(folder));
  await guest.ready();
  return async (/** @type {string} */ name, /** @type {object} */ request) =>
    name === "size" ? sizeOf(folder) : guest.call(name, request);
}

/**
 * A commit survives a power loss only if the folders above it do.
 * @param {string} folder
 */
function makeFolder(folder) {
  const topmost = mkdirSync(folder, { recursive: true, mode: 0o700 });
  if (topmost === undefined || process.platform === "win32") return;
  for (let made = folder; made.length >= topmost.length; made = dirname(made)) {
    const parent = openSync(dirname(made), "r");
    try {
      fsyncSync(parent);
    } finally {
      closeSync(parent);
    }
  }
}

/**
 * @param {string} path
 * @returns {number}
 */
function sizeOf(path) {
  try {
    const status = statSync(path);
    if (!status.isDirectory()) return status.size;
    return readdirSync(path).reduce((sum, name) => sum + sizeOf(join(path, name)), 0);
  } catch (error) {
    // Another process may be compacting.
    if (/** @type {NodeJS.ErrnoException} */ (error).code === "ENOENT") return 0;
    throw error;
  }
}

parentPort?.on(
  "message",
  answerCalls(open, (answer) => parentPort?.postMessage(answer)),
);
