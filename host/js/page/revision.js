// Turns what was changed in the editor into the calls that change it and nothing else.
import { Refusal } from "./errors.js";
import { moveHistory } from "./versions.js";
import { quoted } from "./wording.js";

/** @import { Backend } from "./contract.js" */
/** @import { Memory } from "../src/shapes.js" */

export const DATES = /** @type {const} */ (["valid_from", "valid_to", "event_at"]);

/** The key belongs to another memory, which only the person may decide to replace. */
export class KeyTaken extends Refusal {
  /** @param {Memory} holder */
  constructor(holder) {
    super(`Another memory has this key: ${quoted(holder.text)}`);
    this.holder = holder;
  }
}

/**
 * The current memory that has this key in this project.
 * @param {Backend} backend
 * @param {{ key?: string, scope?: string, id?: string }} wanted `id` is one that does not count
 */
export async function holderOf(backend, { key = "", scope = "", id }) {
  if (!key.trim()) return undefined;
  // The memory that holds a key is always the top hit of a search for that key.
  const { results } = await backend.recall({ query: key, only_scope: scope, current_only: true });
  return results.find((memory) => memory.key === key.trim() && memory.id !== id);
}

/**
 * @param {Backend} backend
 * @param {Memory} memory
 * @param {Record<string, any>} changes a date that was cleared is `""`
 * @param {Memory} [displaced] the holder of the new key, if the person has agreed to replace it
 * @returns {Promise<Memory>}
 */
export async function revise(backend, memory, changes, displaced) {
  const wanted = { ...memory, ...changes };
  const other = ["key", "scope", "valid_from", "valid_to"].some((name) => name in changes) && (await holderOf(backend, wanted));
  const holder = other && !endsBefore(wanted, other) && !endsBefore(other, wanted) ? other : undefined;
  if (holder && holder.id !== displaced?.id) throw new KeyTaken(holder);

  let revised;
  if (holder || DATES.some((name) => changes[name] === "")) {
    revised = await restate(backend, memory, wanted, holder);
  } else {
    const isNewVersion = ["text", ...DATES].some((name) => name in changes);
    // Pass the dates again. A correction drops those that have passed, which would make an ended fact current.
    const version = isNewVersion && { text: wanted.text, valid_from: wanted.valid_from, valid_to: wanted.valid_to };
    revised = (await backend.correct({ id: memory.id, ...changes, ...version })).memory;
  }
  if ("scope" in changes && revised.supersedes) await moveHistory(backend, revised.id, changes.scope);
  return revised;
}

/**
 * @param {Memory} one
 * @param {Memory} other
 */
const endsBefore = ({ valid_to = "" }, { valid_from = "" }) => Date.parse(valid_to) <= Date.parse(valid_from);

/**
 * Stores the memory anew, because a correction can neither remove a date nor replace a second memory.
 * @param {Backend} backend
 * @param {Memory} memory
 * @param {Record<string, any>} wanted
 * @param {Memory | undefined} holder
 */
async function restate(backend, memory, wanted, holder) {
  const { superseded_by } = (await backend.get({ id: memory.id })).memory;
  if (superseded_by) throw Object.assign(new Error("it has a successor"), { code: "already_superseded" });
  const carried = ["text", "key", "category", "tags", "source", "thread", "metadata", "pinned", ...DATES];
  carried.push("allow_sensitive", "allow_secret");
  const left = memory.expires_at && Math.max(1, Math.ceil((Date.parse(memory.expires_at) - Date.now()) / 1000));
  const stored = await backend.store({
    text: "",
    ...Object.fromEntries(carried.filter((name) => wanted[name]).map((name) => [name, wanted[name]])),
    scope: wanted.scope ?? "",
    ttl_seconds: (wanted.ttl_seconds ?? left) || undefined,
    supersedes: holder ? [memory.id, holder.id] : [memory.id],
  });
  return stored.memory;
}

/**
 * Makes what an old version said the newest version. The history keeps all that came between.
 * @param {Backend} backend
 * @param {Memory} memory
 * @param {Memory | undefined} newest of its later versions, unless they were all forgotten
 */
export async function restore(backend, memory, newest) {
  const { text, valid_from, valid_to, event_at, sensitive } = memory;
  const last = newest ?? memory;
  const holder = await holderOf(backend, last);
  if (holder && last.status === "superseded") {
    throw new Refusal(`Its key now belongs to ${quoted(holder.text)}. Correct that one instead.`);
  }
  // A sensitive text was allowed when it was first stored, so allow it again.
  const version = { text, valid_from, valid_to, event_at, allow_sensitive: sensitive, allow_secret: sensitive };
  return (await backend.correct({ id: last.id, ...version, force: last.status === "superseded" })).memory;
}
