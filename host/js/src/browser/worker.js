// Holds the component. Its storage calls are synchronous, and only a worker can use files synchronously.
import { modules } from "../../generated/memorandum.modules.js";
import { answerCalls } from "../channel.js";
import { Guest } from "../guest.js";
import { download } from "./download.js";
import { FileStorage } from "./file-storage.js";
import { SharedFile } from "./shared-file.js";

/** @param {{ name: string }} place */
async function open({ name }) {
  const file = new SharedFile(`${name}.store`);
  const storage = new FileStorage();
  // Finds out before the download whether this browser lets the page keep files.
  await file.use(() => {});
  const compiled = await download(modules, (progress) => postMessage({ progress }));
  const guest = new Guest(compiled, async () => ({ storage }));
  await guest.ready();
  return (/** @type {string} */ operation, /** @type {object} */ request) =>
    file.use((handle) => {
      if (operation === "size") return handle.getSize();
      storage.attach(handle);
      return guest.call(operation, request);
    });
}

const answer = answerCalls(open, (message) => postMessage(message));
addEventListener("message", ({ data }) => answer(data));
