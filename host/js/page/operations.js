// The operations that both back ends pass on as JSON.
import { parseExactly } from "./json.js";

export const OPERATIONS = /** @type {const} */ ([
  "store",
  "recall",
  "correct",
  "get",
  "recent",
  "forget",
  "overview",
  "context",
  "scopes",
  "review",
  "supersede",
  "keep_both",
  "keep",
  "forget_conversations",
]);

/**
 * @param {(name: string, json: string) => Promise<string>} call
 * @returns {Pick<import("../src/store.js").Store, (typeof OPERATIONS)[number]>}
 */
export function operations(call) {
  const method = (/** @type {string} */ name) => async (request = {}) => parseExactly(await call(name, JSON.stringify(request)));
  return /** @type {any} */ (Object.fromEntries(OPERATIONS.map((name) => [name, method(name)])));
}
