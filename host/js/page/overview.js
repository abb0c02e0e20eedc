// The projects and what they hold, shown while no memory is open.
import { linkTo, NO_PROJECT } from "./address.js";
import { definitions, element, fill, find, isolated, link, quiet } from "./dom.js";
import { searchOf } from "./filters.js";
import { projectName } from "./wording.js";

/** @import { Address, Desk } from "./contract.js" */

const READING_KEYS = { "/": "Search", "↑ ↓": "Move through the list", Esc: "Close" };
const WRITING_KEYS = { X: "Select", N: "Add a memory", C: "Correct", Del: "Forget" };

/**
 * @param {Desk} desk
 * @param {Address} address
 */
export function drawOverview({ projects, backend }, address) {
  /** @type {(project: string | undefined, name: string, count: number) => HTMLElement} */
  const row = (project, name, count) => {
    const tally = element("span", { className: "count" }, count.toLocaleString());
    const node = link(linkTo({ ...searchOf(address), project }), isolated(name), tally);
    if (project === address.project) node.ariaCurrent = "true";
    return element("li", {}, node);
  };
  const keys = definitions({ ...READING_KEYS, ...(backend.mayWrite && WRITING_KEYS) });
  keys.className = "shortcuts";
  const panel = find("#overview");
  const hadFocus = panel.contains(document.activeElement);
  fill(
    panel,
    element("h2", {}, "Projects"),
    quiet("With the number of memories that are current today."),
    element(
      "ul",
      { className: "groups" },
      row(undefined, "All", projects.reduce((sum, { current }) => sum + current, 0)),
      ...projects.map(({ name, current }) => row(name || NO_PROJECT, projectName(name), current)),
    ),
    element("h3", {}, "Keyboard"),
    keys,
  );
  if (hadFocus) /** @type {HTMLElement | null} */ (panel.querySelector("[aria-current]"))?.focus();
}
