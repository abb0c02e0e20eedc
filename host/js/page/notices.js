// What a person should know, whichever view they are in.
import { linkTo } from "./address.js";
import { button, fill, find, link } from "./dom.js";
import { plainly } from "./errors.js";
import { memories } from "./wording.js";

/** @import { Desk } from "./contract.js" */

/**
 * @param {Desk} desk
 * @param {unknown} problem why the store could not be read, or is not well
 */
export function drawProblem(desk, problem) {
  const isDamaged = desk.backend.browser && !desk.health.counts;
  const remedy = isDamaged ? link(linkTo({ view: "status" }), "See what you can do") : button("link", () => desk.refresh(), "Try again");
  fill(find("#warning"), ...(problem ? [plainly(problem), " ", remedy] : []));
}

/** @param {Desk} desk */
export async function drawNotices({ backend: { browser }, health: { queued = 0, sync = [] }, projects }) {
  find("#waiting").hidden = queued === 0;
  find("#waiting span").textContent = memories(queued);
  find("#unsynced").hidden = !sync.some(({ error }) => error);
  find("#eviction").hidden = !browser || projects.length === 0 || (await browser.isKept());
}
