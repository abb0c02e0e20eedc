// The dialogs that ask before erasing. Each returns a message for the person, or nothing if they cancelled.
import { Dialog, question } from "./dialog.js";
import { erase, eraseHistory, otherVersions, wasSaid } from "./versions.js";
import { counted, memories } from "./wording.js";

/** @import { Backend } from "./contract.js" */
/** @import { GetResult, Memory } from "../src/shapes.js" */

/**
 * @param {Backend} backend
 * @param {GetResult} chain
 */
export function forgetOne(backend, chain) {
  const others = otherVersions(chain).length + (chain.omitted ?? 0);
  const offer = others > 0 && `Also forget its ${counted(others, "other version", "other versions")}`;
  return confirm(backend, [chain.memory], "Forget this memory?", offer);
}

/**
 * @param {Backend} backend
 * @param {Memory[]} chosen
 */
export function forgetSeveral(backend, chosen) {
  const hasHistory = chosen.some(({ supersedes, superseded_by }) => supersedes || superseded_by);
  return confirm(backend, chosen, `Forget ${memories(chosen.length)}?`, hasHistory && "Also forget their other versions");
}

/**
 * @param {Backend} backend
 * @param {Memory[]} chosen
 * @param {string} title
 * @param {string | false} offer
 */
function confirm(backend, chosen, title, offer) {
  const shown = chosen.length === 1 ? chosen[0].text : chosen.map(({ text }) => `• ${text.slice(0, 200)}`).join("\n");
  const dialog = new Dialog("forget").say("h2", title).say("blockquote", shown).say(".check span", offer);
  dialog.part(".check").hidden = !offer;
  return dialog.run(async () => {
    const ids = chosen.map(({ id }) => id);
    const caveat = (await wasSaid(backend, ids)) ? ". A conversation may still say the same. Search for it to forget that too." : "";
    let erased = 0;
    if (!dialog.form.versions.checked) erased = await erase(backend, ids);
    else for (const id of ids) erased += await eraseHistory(backend, id);
    return `Forgot ${memories(erased)}${caveat}`;
  });
}

/**
 * @param {Backend} backend
 * @param {string} conversation the id of one of its turns
 */
export async function forgetConversation(backend, conversation) {
  const messages = (/** @type {{ turns: number }} */ { turns }) => counted(turns, "message", "messages");
  const planned = await backend.forget_conversations({ conversation, dry_run: true });
  const note = `That erases ${messages(planned)} for good. Facts that were kept from it stay, and so does your assistant's own transcript.`;
  return question("Forget this conversation?", note, "Forget", "danger").run(
    async () => `Forgot ${messages(await backend.forget_conversations({ conversation }))}`,
  );
}
