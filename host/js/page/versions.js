// Work on a whole history, of which a server gives only a part at a time.
import { codeOf } from "./errors.js";

/** @import { Backend } from "./contract.js" */
/** @import { GetResult } from "../src/shapes.js" */

/** The most ids that one request takes. */
const IDS = 1000;

/** @param {GetResult} chain */
export const otherVersions = ({ replaced, replaced_by }) => [...replaced, ...replaced_by];

/**
 * @param {Backend} backend
 * @param {string[]} ids
 * @returns {Promise<number>} how many went
 */
export async function erase(backend, ids) {
  let erased = 0;
  for (let at = 0; at < ids.length; at += IDS) erased += (await backend.forget({ ids: ids.slice(at, at + IDS) })).deleted_ids.length;
  return erased;
}

/**
 * Whether a turn of a conversation says much the same. The store lists such turns last among what it would leave.
 * @param {Backend} backend
 * @param {string[]} ids
 */
export async function wasSaid(backend, ids) {
  const last = (await backend.forget({ ids: ids.slice(0, IDS), dry_run: true })).candidates.at(-1);
  return Boolean(last && (await ifThere(backend, last.id))?.memory.speaker);
}

/**
 * Erases a memory and its other versions, including any that another writer adds meanwhile. The memory goes last,
 * because the others are found through it. Other memories that its successors also replaced are kept.
 * @param {Backend} backend
 * @param {string} id
 * @param {(chain: GetResult) => GetResult["replaced"]} [doomed]
 * @returns {Promise<number>} how many went
 */
export async function eraseHistory(backend, id, doomed = otherVersions) {
  let erased = 0;
  for (;;) {
    const chain = await ifThere(backend, id);
    if (!chain) return erased;
    const others = doomed(chain).map((version) => version.id);
    if (others.length === 0) break;
    erased += await erase(backend, others);
  }
  const { deleted_ids, candidates } = await backend.forget({ ids: [id] });
  erased += deleted_ids.length;
  if (doomed !== otherVersions) return erased;
  // The memory had no other version a moment ago, so any version that is left has only just been added.
  for (const candidate of candidates) {
    const late = (await ifThere(backend, candidate.id))?.memory;
    if (late && !late.speaker) erased += await eraseHistory(backend, late.id, (chain) => chain.replaced_by);
  }
  return erased;
}

/**
 * @param {Backend} backend
 * @param {string} id
 */
const ifThere = (backend, id) =>
  backend.get({ id }).catch((error) => (codeOf(error) === "not_found" ? undefined : Promise.reject(error)));

/**
 * @param {Backend} backend
 * @param {string} id
 * @param {string} scope
 */
export async function moveHistory(backend, id, scope) {
  let chain = await backend.get({ id });
  const newest = chain.replaced_by.at(-1);
  if (newest) chain = await backend.get({ id: newest.id });
  const ids = new Set([chain.memory.id]);
  for (;;) {
    for (const version of chain.replaced) ids.add(version.id);
    const oldest = chain.replaced.at(-1);
    if (!chain.omitted || !oldest) break;
    chain = await backend.get({ id: oldest.id });
  }
  // Move the newest first, so that nothing has moved yet if its key is taken in that project.
  for (const id of ids) await backend.correct({ id, scope, force: true });
}
