// Cuts a JSON Lines file into the batches that the component imports.
import { MemorandumError } from "./error.js";
import { isText } from "./options.js";

/** About a second of embedding, so that progress shows and other calls get a turn. */
const BATCH_LINES = 64;
/** In UTF-16 units, each at most 3 bytes: well inside the 4 MiB of a request. */
const BATCH_LENGTH = 256 * 1024;

/** @param {string | Blob} source */
export async function readLines(source) {
  const lines = (await readText(source)).replace(/^\uFEFF/, "").split(/\r?\n/);
  if (lines.at(-1) === "") lines.pop();
  return lines;
}

/** @param {string | Blob} source */
async function readText(source) {
  if (isText(source)) return source;
  if (!(source instanceof Blob)) {
    throw new MemorandumError("invalid_input", "import takes JSON Lines as a well-formed string or a Blob.");
  }
  const bytes = await source.arrayBuffer();
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    throw new MemorandumError("invalid_input", "The file is not UTF-8 text. Nothing was imported.");
  }
}

/**
 * Counts each line's occurrences over the whole file, since an id may depend on that and no one batch can tell.
 * A line too long for a batch gets one to itself.
 * @param {string[]} lines
 */
export function* batches(lines) {
  /** @type {Map<string, number>} */
  const seen = new Map();
  /** @type {{ json: string, occurrence: number }[]} */
  let batch = [];
  let length = 0;
  for (const json of lines) {
    if (batch.length === BATCH_LINES || (batch.length > 0 && length + json.length > BATCH_LENGTH)) {
      yield batch;
      batch = [];
      length = 0;
    }
    const content = identityOf(json);
    const occurrence = seen.get(content) ?? 0;
    seen.set(content, occurrence + 1);
    batch.push({ json, occurrence });
    length += json.length;
  }
  if (batch.length > 0) yield batch;
}

/**
 * What a line's id is derived from: the `identity` that an importer gave it, or else the trimmed line.
 * @param {string} json
 */
function identityOf(json) {
  try {
    return JSON.stringify(JSON.parse(json).identity) ?? json.trim();
  } catch {
    return json.trim();
  }
}
