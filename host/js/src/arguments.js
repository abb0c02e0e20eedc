// Checks the types of arguments, and renames them for the component. The generated bindings would
// drop an unknown name and wrap a negative number without a word. What a value may be is for the
// component to judge.
import { MemorandumError } from "./error.js";

/** More is refused before it is copied into the sandbox, whose memory never shrinks. */
export const REQUEST_LENGTH = 4 * 1024 * 1024;
export const TOO_LARGE = "a request is at most 4 MiB; send less";

/** @typedef {{ expected: string, convert: (value: any) => unknown, required?: boolean }} Kind */

/**
 * @param {string} expected
 * @param {(value: any) => boolean} accepts
 * @param {(value: any) => unknown} [convert]
 * @returns {Kind} whose `convert` gives undefined for a value that it does not accept
 */
function kind(expected, accepts, convert = (value) => value) {
  return { expected, convert: (value) => (accepts(value) ? convert(value) : undefined) };
}

/**
 * Half a surrogate pair has no UTF-8, so it could not be kept verbatim.
 * @param {unknown} value
 * @returns {value is string}
 */
export const isText = (value) => typeof value === "string" && !/\p{Surrogate}/u.test(value);
/** @param {any} value */
const isWhole = (value) => Number.isSafeInteger(value) && value >= 0;
/** @param {unknown} value */
const isObject = (value) => Object.prototype.toString.call(value) === "[object Object]";
/** @param {string[]} cases */
const oneOf = (...cases) => kind(cases.map((name) => `"${name}"`).join(" or "), (value) => cases.includes(value));
/** @param {Kind} optional */
const required = (optional) => ({ ...optional, required: true });

const text = kind("a string of well-formed Unicode", isText);
const path = kind("a path that is not empty", (value) => isText(value) && value !== "");
const texts = kind("an array of strings", (value) => Array.isArray(value) && [...value].every(isText));
const flag = kind("true or false", (value) => typeof value === "boolean");
const count = kind("a whole number that is not negative", isWhole, (value) => Math.min(value, 2 ** 32 - 1));
const seconds = kind("a whole number that is not negative", isWhole, BigInt);
const callback = kind("a function", (value) => typeof value === "function");
const instant = kind(
  "an RFC 3339 string or a valid Date",
  (value) => isText(value) || (value instanceof Date && !Number.isNaN(value.getTime())),
  (value) => (value instanceof Date ? value.toISOString() : value),
);
const json = kind("an object that JSON can hold", isObject, (value) => {
  try {
    return JSON.stringify(value);
  } catch {
    return undefined;
  }
});

const described = {
  key: text,
  scope: text,
  thread: text,
  metadata: json,
  category: text,
  tags: texts,
  source: text,
  event_at: instant,
  valid_from: instant,
  valid_to: instant,
  ttl_seconds: seconds,
  allow_sensitive: flag,
};
const labels = { category: text, tags: texts };
const filtered = { limit: count, ...labels, thread: text, only_scope: text, as_of: instant, current_only: flag };

const signatures = {
  store: { text: required(text), ...described, supersedes: texts },
  recall: { query: required(text), ...filtered, mode: oneOf("fast", "thorough"), explain: flag },
  correct: { id: required(text), text, ...described, force: flag },
  get: { id: text, key: text },
  recent: {
    ...filtered,
    since: instant,
    kind: oneOf("all", "corrections"),
    containing: text,
    oldest_first: flag,
    cursor: text,
  },
  forget: { ids: texts, key: text, top_k: count, dry_run: flag },
  health: {},
  overview: {},
  context: { query: text, budget: count, ...labels },
  import: { dry_run: flag, onProgress: callback },
  export: { onDamaged: callback },
  maintain: { verify: flag, quick: flag, discard_damaged: flag },
  "open in Node": { folder: required(path), scope: text },
  "open in a browser": { name: text, scope: text, onProgress: callback },
};

/**
 * @param {keyof typeof signatures} operation
 * @param {object} [given]
 * @returns {Record<string, any>} the arguments that are present, with names in camel case
 */
export function readArguments(operation, given = {}) {
  /** @type {Record<string, Kind>} */
  const signature = signatures[operation];
  const known = Object.keys(signature).join(", ") || "no arguments";
  if (!isObject(given)) throw invalid(`${operation} takes one object, with ${known}.`);

  const unknown = Object.keys(given).find((name) => !Object.hasOwn(signature, name));
  if (unknown !== undefined) throw invalid(`Unknown argument \`${unknown}\`: ${operation} takes ${known}.`);

  /** @type {Record<string, unknown>} */
  const request = {};
  for (const [name, { expected, convert, required }] of Object.entries(signature)) {
    const value = Reflect.get(given, name) ?? undefined;
    if (value === undefined && !required) continue;
    const converted = convert(value);
    if (converted === undefined) throw invalid(`\`${name}\` must be ${expected}.`);
    request[name.replace(/_(.)/g, (_, letter) => letter.toUpperCase())] = converted;
  }
  if (lengthOf(Object.values(request)) > REQUEST_LENGTH) throw new MemorandumError("too_large", TOO_LARGE);
  return request;
}

/**
 * At most the bytes that it would take as JSON.
 * @param {unknown} value
 * @returns {number}
 */
function lengthOf(value) {
  if (Array.isArray(value)) return value.reduce((sum, item) => sum + lengthOf(item), 0);
  return typeof value === "string" ? value.length + 2 : 0;
}

/** @param {string} message */
function invalid(message) {
  return new MemorandumError("invalid_input", message);
}
