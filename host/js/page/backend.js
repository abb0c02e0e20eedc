// The page's memories, kept in this browser. A server swaps this file for backend-http.js.
import { start } from "../src/browser/start.js";
import { Store } from "../src/store.js";
import { importLines } from "../src/transfer.js";
import { operations } from "./operations.js";

/** @import { Backend, BrowserStore, Prompts } from "./contract.js" */

const NAME = "default";
const FILE = `${NAME}.store`;

/**
 * @param {Prompts} prompts
 * @returns {Promise<Backend>}
 */
export async function connect({ onProgress }) {
  // Register the service worker first, so that a newer release can replace one that fails to open.
  const offline = navigator.serviceWorker?.register("service-worker.js").then(installed, () => false);
  const channel = await start(NAME, onProgress);
  const store = new Store(channel, `opfs:memorandum/${FILE}`);
  /** @type {(operation: string, json: string) => Promise<string>} */
  const call = (operation, json) => {
    const caller = JSON.stringify({ strict: true, utc_offset: -60 * new Date().getTimezoneOffset() });
    return channel.call("call", { operation, json, caller });
  };
  return {
    ...operations(call),
    health: () => store.health(),
    import: (lines, { scope, ...options } = {}) => importLines(channel, scope, lines, options),
    export: (options) => store.export(options),
    whose: "Yours, kept in this browser. Nothing leaves it.",
    owner: "browser",
    mayWrite: true,
    browser: browserStore(offline),
  };
}

/**
 * @param {ServiceWorkerRegistration | undefined} registration
 * @returns {Promise<boolean> | boolean}
 */
function installed(registration) {
  const worker = registration?.installing ?? registration?.waiting;
  if (registration?.active || !worker) return Boolean(registration?.active);
  return new Promise((resolve) => {
    worker.onstatechange = () => {
      if (worker.state === "activated" || worker.state === "redundant") resolve(worker.state === "activated");
    };
  });
}

/**
 * @param {Promise<boolean> | undefined} offline
 * @returns {BrowserStore}
 */
function browserStore(offline) {
  const { storage } = navigator;
  /** @type {<T>(action: (folder: FileSystemDirectoryHandle) => Promise<T>) => Promise<T>} */
  const locked = async (action) =>
    navigator.locks.request(`memorandum/${FILE}`, async () => {
      const root = await storage.getDirectory();
      return action(await root.getDirectoryHandle("memorandum"));
    });
  return {
    isKept: async () => (await storage.persisted?.().catch(() => false)) ?? false,
    askToKeep: async () => (await storage.persist?.().catch(() => false)) ?? false,
    opensOffline: async () => (await offline) ?? false,
    // Copied, as a `File` cannot be read once its file has changed.
    file: () => locked(async (folder) => new Blob([await (await (await folder.getFileHandle(FILE)).getFile()).arrayBuffer()])),
    erase: () => locked((folder) => folder.removeEntry(FILE)),
  };
}
