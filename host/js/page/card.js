// A memory in a list.
import { button, element, isolated } from "./dom.js";
import { day } from "./time.js";
import { SPEAKER, STATUS } from "./wording.js";

/** @import { Memory } from "../src/shapes.js" */

/** Enough to fill the three lines that show. Laying out all of a 64 KiB text would slow down typing. */
const PREVIEW_LENGTH = 600;

/** @param {Pick<Memory, "status">} memory */
export const badge = ({ status }) => element("span", { className: `badge ${status}` }, STATUS[status]);

/** @param {Pick<Memory, "text">} memory */
export const preview = ({ text }) =>
  element("span", { className: "text clamped", dir: "auto" }, text.slice(0, PREVIEW_LENGTH));

/** @param {Memory} memory */
export const labels = (memory) =>
  element(
    "span",
    { className: "facts" },
    memory.status !== "current" && badge(memory),
    memory.pinned && element("span", { className: "badge" }, "Pinned"),
    memory.speaker && element("span", { className: "badge said" }, `${SPEAKER[memory.speaker]} said`),
    memory.key && element("bdi", { className: "key" }, memory.key),
    memory.scope && isolated(`in ${memory.scope}`),
    ...(memory.tags ?? []).slice(0, 4).map((tag) => isolated(`#${tag}`)),
    element("time", { dateTime: memory.recorded_at }, day(memory.recorded_at)),
  );

/**
 * @param {Memory} memory
 * @param {(id: string) => void} onOpen
 */
export function card(memory, onOpen) {
  const node = button(`card ${memory.status}`, () => onOpen(memory.id), preview(memory), labels(memory));
  node.dataset.id = memory.id;
  return element("li", {}, node);
}
