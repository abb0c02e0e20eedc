// Reads a file into the lines of an import. It does so in a worker, as a large file takes seconds.
import { asSentence } from "./errors.js";

/**
 * @typedef {object} Row It has one of `json`, `skipped` and `refused`.
 * @property {number} line
 * @property {string | null} owner
 * @property {string} [json]
 * @property {string} [skipped]
 * @property {string} [refused]
 */
/** @typedef {{ name: string, format?: string, rows: Row[], warnings: string[] }} Source */

/** The largest file to read. The file and the reply are both held whole, and a string has at most 512 MiB. */
const MOST_BYTES = 128 * 1024 * 1024;

/**
 * A file that cannot be read has no rows, and a warning that says why.
 * @param {File} file
 * @returns {Promise<Source>}
 */
export async function readFile(file) {
  const unread = (/** @type {string} */ why) => ({ name: file.name, rows: [], warnings: [why] });
  if (file.size === 0) return unread("It is empty.");
  if (file.size > MOST_BYTES) return unread("It is too large for the page. Use “memorandum import”.");
  const worker = new Worker(new URL("./reader-worker.js", import.meta.url), { type: "module" });
  const reply = await new Promise((resolve) => {
    worker.onmessage = ({ data }) => resolve(data);
    worker.onerror = () => resolve(null);
    worker.postMessage(file);
  });
  worker.terminate();
  if (!reply) return unread("It could not be read. Check the connection and try again, or use “memorandum import”.");
  if (reply.error) return unread(asSentence(reply.error));
  if (reply.rows.length === 0) return unread("It has no memories in it.");
  return { name: file.name, format: reply.format, rows: reply.rows, warnings: reply.warnings.map(asSentence) };
}
