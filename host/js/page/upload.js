// Sends the lines of an import to a server, a batch at a time.
import { fieldsOf } from "./json.js";

/** @import { ImportOptions, ImportResult } from "../src/shapes.js" */

/** A few seconds of embedding, so that progress shows. */
const BATCH_LINES = 200;
/** In UTF-16 units, each at most 3 bytes: inside the 4 MiB of a request. */
const BATCH_LENGTH = 1024 * 1024;
const REQUEST_BYTES = 4 * 1024 * 1024;
const VERDICTS = /** @type {const} */ (["imported", "duplicate", "skipped", "refused"]);

/**
 * @param {import("./session.js").Send} send
 * @param {string} source
 * @param {ImportOptions & { scope?: string }} [options]
 */
export async function importLines(send, source, { dry_run, scope, onProgress } = {}) {
  const lines = source.split("\n");
  const query = new URLSearchParams({ dry_run: String(Boolean(dry_run)), ...(scope && { scope }) });
  /** @type {ImportResult} */
  const result = { imported: 0, duplicate: 0, skipped: 0, refused: 0, notes: [] };
  const bodyOf = (/** @type {string[]} */ batch) => new Blob(batch.map((line) => `${line}\n`));
  /** @type {(body: Blob) => Promise<ImportResult>} */
  const post = async (body) => (await send(`import?${query}`, "application/x-ndjson", body)).json();
  for (const { repeats, start, end } of batches(lines)) {
    const body = bodyOf([...repeats, ...lines.slice(start, end)]);
    if (end - start === 1 && body.size > REQUEST_BYTES) {
      result.refused += 1;
      result.notes.push({ line: end, verdict: "refused", note: "It does not fit in a request of 4 MiB." });
    } else {
      // The repeats were already counted in their own batches. Send them alone first, and subtract that result.
      const counted = repeats.length > 0 ? await post(bodyOf(repeats)) : undefined;
      const reply = await post(body);
      for (const verdict of VERDICTS) result[verdict] += reply[verdict] - (counted?.[verdict] ?? 0);
      const notes = reply.notes.filter(({ line }) => line > repeats.length);
      result.notes.push(...notes.map((note) => ({ ...note, line: note.line - repeats.length + start })));
    }
    onProgress?.({ done: end, total: lines.length });
  }
  return result;
}

/**
 * The server tells identical lines apart by counting them within a request. So that it counts as it
 * would in the whole file, a batch starts with `repeats`: the copies of its lines that came before.
 * @param {string[]} lines
 */
function* batches(lines) {
  /** @type {Map<string, string[]>} */
  const sent = new Map();
  for (let start = 0, end = 0; start < lines.length; start = end) {
    /** @type {Map<string, string[]>} */
    const repeats = new Map();
    for (let length = 0; end < lines.length && end - start < BATCH_LINES; end += 1) {
      const identity = identityOf(lines[end]);
      const copies = sent.get(identity) ?? [];
      const earlier = repeats.get(identity) ?? [...copies];
      length += (lines[end].length + 1) * (repeats.has(identity) ? 1 : earlier.length + 1);
      if (length > BATCH_LENGTH && end > start) break;
      repeats.set(identity, earlier);
      copies.push(lines[end]);
      if (identity) sent.set(identity, copies);
    }
    yield { repeats: [...repeats.values()].flat(), start, end };
  }
}

/** @param {string} line */
const identityOf = (line) => JSON.stringify(fieldsOf(line).identity) ?? line.trim();
