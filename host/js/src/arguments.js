// An operation's arguments as JSON. What they may be is for the component to judge.
import { MemorandumError } from "./error.js";
import { ARGUMENT_NAMES } from "./argument-names.js";
import { isObject } from "./options.js";

/** A longer request is refused before it is copied into the sandbox, whose memory never shrinks. */
export const REQUEST_LENGTH = 4 * 1024 * 1024;
export const TOO_LARGE = "a request is at most 4 MiB; send less";

/**
 * @param {string} operation
 * @param {object} [given]
 */
export function asJson(operation, given = {}) {
  if (!isObject(given)) throw new MemorandumError("invalid_input", `${operation} takes one object of arguments.`);
  // An argument may be inherited, or come from a getter.
  const known = Object.hasOwn(ARGUMENT_NAMES, operation) ? ARGUMENT_NAMES[operation] : [];
  const names = new Set([...Object.keys(given), ...known.filter((name) => name in given)]);
  const fields = [...names].map((name) => `${JSON.stringify(name)}:${field(name, Reflect.get(given, name))}`);
  const json = `{${fields.join(",")}}`;
  if (json.length > REQUEST_LENGTH) throw new MemorandumError("too_large", TOO_LARGE);
  return json;
}

/**
 * @param {string} name
 * @param {unknown} value
 */
function field(name, value) {
  const message = `\`${name}\` must be something that JSON can hold, or a valid Date.`;
  if (![value].flat().every(survivesJson)) throw new MemorandumError("invalid_input", message);
  try {
    return JSON.stringify(value ?? null);
  } catch {
    throw new MemorandumError("invalid_input", message);
  }
}

/**
 * `JSON.stringify` silently loses NaN, an invalid Date, a Set or a function, so those are caught here.
 * @param {unknown} value
 */
function survivesJson(value) {
  if (typeof value === "number" || value instanceof Date) return Number.isFinite(Number(value));
  return value === undefined || value === null || ["string", "boolean"].includes(typeof value) || isObject(value);
}
