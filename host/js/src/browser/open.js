import { MemorandumError } from "../error.js";
import { readOptions } from "../options.js";
import { Store } from "../store.js";
import { start } from "./start.js";

export * from "../public.js";

/**
 * Opens a store in the origin's private file system. Tabs that give the same name share it.
 * @param {object} [options]
 * @param {string} [options.name] `default` unless given
 * @param {string} [options.scope] reads this scope and unscoped memories, and writes to this scope
 * @param {(progress: import("../shapes.js").Progress) => void} [options.onProgress] counts the bytes of
 *   the component's download; not called once that is cached
 * @returns {Promise<Store>}
 */
export async function open(options) {
  const { name = "default", scope, onProgress } = readOptions("open in a browser", options);
  if (!/^[\w.-]{1,64}$/.test(name)) {
    throw new MemorandumError("invalid_input", "`name` must be 1 to 64 letters, digits, dots, dashes or underscores.");
  }
  return new Store(await start(name, onProgress), `opfs:memorandum/${name}.store`, scope);
}
