/** @type {((digits: string) => object) | undefined} */
const raw = Reflect.get(JSON, "rawJSON");

/**
 * As `JSON.parse`, but a whole number that a double cannot hold keeps its digits for `JSON.stringify`.
 * A browser without `JSON.rawJSON` rounds it.
 * @param {string} json
 */
export function parseExactly(json) {
  if (!raw || !/\d{16}/.test(json)) return JSON.parse(json);
  /** @type {(name: string, value: unknown, context?: { source: string }) => unknown} */
  const revive = (_, value, context) =>
    context && Number.isInteger(value) && !Number.isSafeInteger(value) ? raw(context.source) : value;
  return JSON.parse(json, revive);
}

/**
 * The fields of an import's line, or none if it is not JSON. The store reports what is wrong with such a line.
 * @param {string} line
 * @returns {Record<string, unknown>}
 */
export function fieldsOf(line) {
  try {
    return { ...JSON.parse(line) };
  } catch {
    return {};
  }
}
