// Counts, statuses and names as a person reads them.

/** @import { Status } from "../src/shapes.js" */

/** @type {Record<Status, string>} */
export const STATUS = {
  current: "Current",
  superseded: "Replaced",
  expired: "No longer true",
  not_yet_valid: "Not true yet",
};

export const SPEAKER = { user: "You", assistant: "Assistant" };

export const DEFAULT_CATEGORY = "user_facts";

/**
 * @param {number} count
 * @param {string} one
 * @param {string} many
 */
export const counted = (count, one, many) => `${count.toLocaleString()} ${count === 1 ? one : many}`;

/** @param {number} count */
export const memories = (count) => counted(count, "memory", "memories");

/** @param {string | undefined} name */
export const projectName = (name) => name || "No project";

/** @param {string} name */
export const categoryName = (name) => (name === DEFAULT_CATEGORY ? "General" : name);

/** @param {string} text */
export const quoted = (text) => `“${text.length > 120 ? `${text.slice(0, 120)}…` : text}”`;
