// What the store holds, shown while no memory is open.
import { button, element, fill, find } from "./dom.js";
import { counted, STATUS } from "./wording.js";

/** @import { Group, Health, Overview, Status } from "../src/shapes.js" */

const SHORTCUTS = {
  "/": "Search",
  "↑ ↓": "Move through the list",
  N: "Add a memory",
  C: "Correct",
  Del: "Forget",
  Esc: "Close",
};

/**
 * @param {Overview} overview
 * @param {Health} health
 * @param {(values: Record<string, string>) => void} filter
 */
export function drawOverview({ current, scopes, categories }, { counts }, filter) {
  const others = /** @type {Status[]} */ (["superseded", "expired", "not_yet_valid"])
    .filter((status) => counts?.[status])
    .map((status) => `${counts?.[status].toLocaleString()} ${STATUS[status].toLowerCase()}`);
  const named = scopes.filter(({ name }) => name);
  fill(
    find("#overview"),
    element("h2", {}, counted(current, "current memory", "current memories")),
    others.length > 0 && element("p", { className: "quiet" }, `Also kept: ${others.join(", ")}`),
    ...groups("Categories", categories, (name) => button("link", () => filter({ category: name }), name)),
    ...groups("Scopes", named.length > 0 ? scopes : [], (name) => element("bdi", {}, name || "Everywhere")),
    element("h3", {}, "Keyboard"),
    element(
      "dl",
      { className: "shortcuts" },
      ...Object.entries(SHORTCUTS).flatMap(([key, does]) => [
        element("dt", {}, element("kbd", {}, key)),
        element("dd", {}, does),
      ]),
    ),
  );
  fill(find("#categories"), ...categories.map(({ name }) => new Option(name)));
  fill(find("#scopes"), ...named.map(({ name }) => new Option(name)));
}

/**
 * @param {string} title
 * @param {Group[]} members
 * @param {(name: string) => Node} label
 */
function groups(title, members, label) {
  if (members.length === 0) return [];
  const rows = members.map(({ name, count, recent_keys: keys }) =>
    element(
      "li",
      {},
      label(name),
      element("span", { className: "count" }, count.toLocaleString()),
      keys.length > 0 && element("span", { className: "keys" }, keys.join(" · ")),
    ),
  );
  return [element("h3", {}, title), element("ul", { className: "groups" }, ...rows)];
}
