// Import and export, each of which is many calls to the component.
import { REQUEST_LENGTH, TOO_LARGE } from "./arguments.js";
import { MemorandumError } from "./error.js";
import { batches, readLines } from "./lines.js";
import { readOptions } from "./options.js";

/** @import { Channel } from "./channel.js" */
/** @import { ExportOptions, ImportOptions, ImportResult, Verdict } from "./shapes.js" */

/** The most notes kept for each verdict, so that many skipped lines cannot crowd out a refusal. */
const NOTES = 1000;

/**
 * @param {Channel} channel
 * @param {string | undefined} within the caller's scope
 * @param {string | Blob} source
 * @param {ImportOptions} [options]
 */
export async function importLines(channel, within, source, options) {
  const { dry_run: dryRun, onProgress } = readOptions("import", options);
  const lines = await readLines(source);
  /** @type {ImportResult} */
  const result = { imported: 0, duplicate: 0, skipped: 0, refused: 0, notes: [] };
  const noted = { imported: 0, duplicate: 0, skipped: 0, refused: 0 };
  let line = 0;
  for (const batch of batches(lines)) {
    for (const { verdict, note } of await importBatch(channel, { lines: batch, dryRun, within })) {
      line += 1;
      result[verdict] += 1;
      if (note && noted[verdict]++ < NOTES) result.notes.push({ line, verdict, note });
      else if (note) result.notes_omitted = (result.notes_omitted ?? 0) + 1;
    }
    onProgress?.({ done: line, total: lines.length });
  }
  return result;
}

/**
 * @param {Channel} channel
 * @param {{ lines: { json: string }[], dryRun?: boolean, within?: string }} request
 * @returns {Promise<{ verdict: Verdict, note?: string }[]>}
 */
async function importBatch(channel, request) {
  // One line that no request can hold must not stop the rest of the file. It has a batch to itself.
  const { json } = request.lines[0];
  if (json.length > REQUEST_LENGTH || new TextEncoder().encode(json).length > REQUEST_LENGTH) {
    return [{ verdict: "refused", note: TOO_LARGE }];
  }
  return channel.call("importLines", request);
}

/**
 * @param {Channel} channel
 * @param {string | undefined} within the caller's scope
 * @param {ExportOptions} [options]
 */
export async function exportLines(channel, within, options) {
  const { onDamaged } = readOptions("export", options);
  let text = "";
  let damaged = 0;
  /** @type {string | undefined} */
  let cursor;
  do {
    const page = await channel.call("exportLines", { cursor, within });
    for (const line of page.lines) text += `${line}\n`;
    damaged += page.damaged;
    cursor = page.cursor;
  } while (cursor !== undefined);
  if (damaged > 0) {
    const message = `${damaged} records are damaged. Pass onDamaged to export the others.`;
    if (!onDamaged) throw new MemorandumError("unavailable", message);
    onDamaged(damaged);
  }
  return text;
}
