// Dates, counts and statuses as a person reads them.

/** @import { Status } from "../src/shapes.js" */

const DAY = new Intl.DateTimeFormat(undefined, { dateStyle: "medium" });
const UTC_DAY = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeZone: "UTC" });
const MOMENT = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

/** @type {Record<Status, string>} */
export const STATUS = {
  current: "Current",
  superseded: "Replaced",
  expired: "No longer true",
  not_yet_valid: "Not true yet",
};

/**
 * A bare date is stored as midnight UTC. In local time it would slip to the day before.
 * @param {string} instant
 */
const isBareDate = (instant) => /T00:00:00(\.0+)?Z$/.test(instant);

/** @param {string} instant */
export const day = (instant) => (isBareDate(instant) ? UTC_DAY : DAY).format(new Date(instant));

/** @param {string} instant */
export const moment = (instant) => (isBareDate(instant) ? UTC_DAY : MOMENT).format(new Date(instant));

/**
 * @param {number} count
 * @param {string} one
 * @param {string} many
 */
export const counted = (count, one, many) => `${count.toLocaleString()} ${count === 1 ? one : many}`;

/** @param {string} typed */
export const splitTags = (typed) => typed.split(",").map((tag) => tag.trim()).filter(Boolean);

/** @param {unknown} error */
export function sentence(error) {
  const message = error instanceof Error ? error.message : String(error);
  return message.charAt(0).toUpperCase() + message.slice(1);
}
