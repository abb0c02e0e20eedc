// Instants in the reader's time zone.

/** @import { Memory, Status } from "../src/shapes.js" */

const DAY = new Intl.DateTimeFormat(undefined, { dateStyle: "medium" });
const UTC_DAY = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeZone: "UTC" });
const MOMENT = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

/** @param {string} instant */
export const day = (instant) => DAY.format(new Date(instant));

/** @param {string} instant */
export function moment(instant) {
  const date = new Date(instant);
  return (new Date(date).setHours(0, 0, 0, 0) === date.getTime() ? DAY : MOMENT).format(date);
}

/**
 * An event on a bare date is stored as midnight UTC. In local time it would slip to the day before.
 * @param {string} instant
 */
const isBareDate = (instant) => /T00:00:00(\.0+)?Z$/.test(instant);

/** @param {string} instant */
export const occasion = (instant) => (isBareDate(instant) ? UTC_DAY.format(new Date(instant)) : moment(instant));

/**
 * The local date in the form that a date field uses, such as 2026-01-10.
 * @param {string | number} instant
 */
export function fieldDay(instant) {
  const date = new Date(instant);
  const padded = (/** @type {number} */ number, width = 2) => String(number).padStart(width, "0");
  return `${padded(date.getFullYear(), 4)}-${padded(date.getMonth() + 1)}-${padded(date.getDate())}`;
}

/** @param {string} instant */
export const occasionDay = (instant) => (isBareDate(instant) ? instant.slice(0, 10) : fieldDay(instant));

/** @param {string} day of a date field */
export const startOf = (day) => new Date(`${day}T00:00`).toISOString();

/**
 * The last moment of a day, so that what was stored on it counts. Nothing if it is not a day.
 * @param {string | undefined} day
 */
export function endOf(day) {
  const end = new Date(`${day}T23:59:59.999`);
  return Number.isNaN(end.getTime()) ? undefined : end.toISOString();
}

/**
 * @param {string | undefined} period a value of the “Stored” filter
 * @param {string} [asOf] the instant that it counts from, if not now
 */
export function startOfPeriod(period, asOf) {
  const now = new Date(asOf ?? Date.now());
  const [year, month, date] = [now.getFullYear(), now.getMonth(), now.getDate()];
  const starts = new Map([
    ["today", new Date(year, month, date)],
    ["week", new Date(year, month, date - ((now.getDay() + 6) % 7))],
    ["month", new Date(year, month, 1)],
    ["30d", new Date(year, month, date - 30)],
    ["year", new Date(year, 0, 1)],
  ]);
  return starts.get(period ?? "")?.toISOString();
}

/**
 * A memory's status at an instant. It is worked out here because a history always comes with today's statuses.
 * @param {Memory} memory
 * @param {string} instant
 * @returns {Status}
 */
export function statusAt({ status, superseded_at, valid_from, valid_to }, instant) {
  const hasCome = (/** @type {string} */ other) => Date.parse(other) <= Date.parse(instant);
  if (superseded_at ? hasCome(superseded_at) : status === "superseded") return "superseded";
  if (valid_to && hasCome(valid_to)) return "expired";
  return valid_from && !hasCome(valid_from) ? "not_yet_valid" : "current";
}
