// Import and export, each of which is many calls to the component.
import { readArguments } from "./arguments.js";
import { MemorandumError } from "./error.js";
import { batches, readLines } from "./lines.js";

/** @import { Channel } from "./channel.js" */
/** @import { ExportOptions, ImportOptions, ImportResult, Verdict } from "./shapes.js" */

/**
 * @param {Channel} channel
 * @param {string | undefined} within the caller's scope
 * @param {string | Blob} source
 * @param {ImportOptions} [options]
 */
export async function importLines(channel, within, source, options) {
  const { dryRun, onProgress } = readArguments("import", options);
  const lines = await readLines(source);
  /** @type {ImportResult} */
  const result = { imported: 0, duplicate: 0, skipped: 0, refused: 0, notes: [] };
  let line = 0;
  for (const batch of batches(lines)) {
    for (const { verdict, note } of await importBatch(channel, { lines: batch, dryRun, within })) {
      line += 1;
      result[verdict] += 1;
      if (note) result.notes.push({ line, verdict, note });
    }
    onProgress?.({ done: line, total: lines.length });
  }
  return result;
}

/**
 * @param {Channel} channel
 * @param {{ lines: object[], dryRun?: boolean, within?: string }} request
 * @returns {Promise<{ verdict: Verdict, note?: string }[]>}
 */
async function importBatch(channel, request) {
  try {
    return await channel.call("importLines", request);
  } catch (error) {
    // One line that no request can hold must not stop the rest of the file.
    if (request.lines.length === 1 && error instanceof MemorandumError && error.code === "too_large") {
      return [{ verdict: "refused", note: error.message }];
    }
    throw error;
  }
}

/**
 * @param {Channel} channel
 * @param {string | undefined} within the caller's scope
 * @param {ExportOptions} [options]
 */
export async function exportLines(channel, within, options) {
  const { onDamaged } = readArguments("export", options);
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
