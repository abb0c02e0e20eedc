// The page's memories, kept in this browser. A server swaps this file for backend-http.js.
import { open } from "../src/browser/open.js";

/**
 * All that the page knows of where its memories are.
 * @typedef {Pick<import("../src/store.js").Store, "store" | "recall" | "correct" | "get" | "recent"
 *   | "forget" | "health" | "overview" | "import" | "export">} Backend
 */

/**
 * @typedef {object} Prompts
 * @property {(progress: import("../src/shapes.js").Progress) => void} onProgress of a download, in bytes
 * @property {(refused: boolean) => Promise<string>} askToken
 */

export const place = "Kept in this browser. Nothing leaves it.";

/**
 * @param {Prompts} prompts
 * @returns {Promise<Backend>}
 */
export async function connect({ onProgress }) {
  const memory = await open({ onProgress });
  // Asks the browser not to evict the store when the disk runs low. It may say no.
  navigator.storage.persist?.().catch(() => {});
  return memory;
}
