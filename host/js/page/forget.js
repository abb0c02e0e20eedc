// The dialog that asks before a memory is erased.
import { runDialog } from "./dialog.js";
import { find } from "./dom.js";
import { counted } from "./wording.js";

/** @import { Backend } from "./backend.js" */
/** @import { GetResult, Memory } from "../src/shapes.js" */

/** @param {GetResult} chain */
const otherVersions = ({ replaced, replaced_by }) => [...replaced, ...replaced_by];

/**
 * Asks, and then erases a memory, with its other versions if they are ticked. Gives how many went.
 * @param {Backend} backend
 * @param {GetResult} chain
 */
export async function confirmForget(backend, chain) {
  const others = otherVersions(chain).length + (chain.omitted ?? 0);
  const versions = find("#forget-versions input", HTMLInputElement);
  versions.checked = false;
  find("#forget-versions").hidden = others === 0;
  find("#forget-versions span").textContent = `Also forget its ${counted(others, "other version", "other versions")}`;
  find("#forget-text").textContent = chain.memory.text;
  const forgotten = await runDialog("#forget", () =>
    versions.checked ? eraseHistory(backend, chain) : erase(backend, [chain.memory]),
  );
  find("#forget-text").replaceChildren();
  return forgotten;
}

/**
 * A server leaves part of a long history out, so the memory goes last and is asked for the rest.
 * The reply's `candidates` would not do: they include whatever else its successors replaced.
 * @param {Backend} backend
 * @param {GetResult} chain
 */
async function eraseHistory(backend, chain) {
  let erased = 0;
  while (chain.omitted) {
    erased += await erase(backend, otherVersions(chain));
    chain = await backend.get({ id: chain.memory.id });
  }
  return erased + (await erase(backend, [chain.memory, ...otherVersions(chain)]));
}

/**
 * @param {Backend} backend
 * @param {Memory[]} memories
 */
async function erase(backend, memories) {
  const { deleted_ids } = await backend.forget({ ids: memories.map(({ id }) => id) });
  return deleted_ids.length;
}
