// Holds the component, so that embedding and fsync do not stall the application's event loop.
import { parentPort } from "node:worker_threads";
import { modules } from "../../generated/memorandum.modules.js";
import { answerCalls } from "../channel.js";
import { messageOf } from "../error.js";
import { Guest } from "../guest.js";
import { compile } from "./compile.js";
import { makeFolder, sizeOf } from "./folder.js";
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

parentPort?.on(
  "message",
  answerCalls(open, (answer) => parentPort?.postMessage(answer)),
);
