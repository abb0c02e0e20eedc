// The page's memories, on the server that sent the page. It is served as backend.js.

/** @import { Backend, Prompts } from "./backend.js" */
/** @import { ImportOptions, ImportResult } from "../src/shapes.js" */

const TOKEN = "memorandum-token";
/** A few seconds of embedding, so that progress shows. */
const BATCH_LINES = 200;
/** In UTF-16 units, each at most 3 bytes: inside the 4 MiB of a request. */
const BATCH_LENGTH = 1024 * 1024;
const REQUEST_BYTES = 4 * 1024 * 1024;

export const place = `Kept by the server at ${location.host}`;

/**
 * @param {Prompts} prompts
 * @returns {Promise<Backend>}
 */
export async function connect({ askToken }) {
  takeTokenFromLink();
  // Pasting a newer link into this tab changes only the fragment, and loads nothing.
  addEventListener("hashchange", () => {
    if (takeTokenFromLink()) location.reload();
  });
  const send = sender(askToken);
  const operation =
    (/** @type {string} */ name) =>
    async (request = {}) =>
      (await send(name, "application/json", JSON.stringify(request))).json();
  return {
    store: operation("store"),
    recall: operation("recall"),
    correct: operation("correct"),
    get: operation("get"),
    recent: operation("recent"),
    forget: operation("forget"),
    health: operation("health"),
    overview: operation("overview"),
    export: async () => (await send("export")).text(),
    import: (source, options) => importLines(send, source, options),
  };
}

/** Keeps the token out of the address bar, and so out of bookmarks and screenshots. */
function takeTokenFromLink() {
  const token = /^#token=([^&]+)/.exec(location.hash)?.[1];
  if (!token) return false;
  sessionStorage.setItem(TOKEN, decodeURIComponent(token));
  history.replaceState(null, "", location.pathname + location.search);
  return true;
}

/** @param {Prompts["askToken"]} askToken */
function sender(askToken) {
  /**
   * Shared by the requests that are refused together.
   * @type {Promise<void> | undefined}
   */
  let asking;

  /**
   * @param {string} path
   * @param {string} [type]
   * @param {BodyInit} [body]
   */
  return async function send(path, type, body) {
    for (;;) {
      const token = sessionStorage.getItem(TOKEN);
      const headers = { ...(type && { "Content-Type": type }), ...(token && { Authorization: `Bearer ${token}` }) };
      const request = { method: body ? "POST" : "GET", headers, body };
      const response = await fetch(`/v1/${path}`, { ...request, cache: "no-store" }).catch(() => {
        throw failure("unavailable", "The server did not answer. Is memorandum still running?");
      });
      if (response.ok) return response;
      if (response.status !== 401) {
        const { error, message } = await response.json().catch(() => ({}));
        throw failure(error ?? "unavailable", message ?? `The server answered with status ${response.status}.`);
      }
      // A newer token may have been given while this request was on its way.
      if (sessionStorage.getItem(TOKEN) !== token) continue;
      asking ??= askToken(token !== null)
        .then((given) => sessionStorage.setItem(TOKEN, given))
        .finally(() => (asking = undefined));
      await asking;
    }
  };
}

/**
 * @param {string} code
 * @param {string} message
 */
function failure(code, message) {
  return Object.assign(new Error(message), { code });
}

/**
 * @param {ReturnType<typeof sender>} send
 * @param {string | Blob} source
 * @param {ImportOptions} [options]
 */
async function importLines(send, source, { onProgress } = {}) {
  const lines = await readLines(source);
  /** @type {ImportResult} */
  const result = { imported: 0, duplicate: 0, skipped: 0, refused: 0, notes: [] };
  for (const { repeats, start, end } of batches(lines)) {
    const body = new Blob([...repeats, ...lines.slice(start, end)].map((line) => `${line}\n`));
    if (end - start === 1 && body.size > REQUEST_BYTES) {
      result.refused += 1;
      result.notes.push({ line: end, verdict: "refused", note: "It does not fit in a request of 4 MiB." });
    } else {
      const response = await send("import", "application/x-ndjson", body);
      addReply(result, await response.json(), repeats.length, start);
    }
    onProgress?.({ done: end, total: lines.length });
  }
  return result;
}

/**
 * Trimmed, as the server trims lines before it counts the identical ones.
 * @param {string | Blob} source
 */
async function readLines(source) {
  const bytes = await new Blob([source]).arrayBuffer();
  try {
    const lines = new TextDecoder("utf-8", { fatal: true }).decode(bytes).split(/\r?\n/);
    if (lines.at(-1) === "") lines.pop();
    return lines.map((line) => line.trim());
  } catch {
    throw failure("invalid_input", "The file is not UTF-8 text. Nothing was imported.");
  }
}

/**
 * The server tells identical lines apart by counting them within a request. So that it counts as it
 * would in the whole file, a batch starts with `repeats`: the copies of its lines that came before.
 * @param {string[]} lines
 */
function* batches(lines) {
  /** @type {Map<string, number>} */
  const sent = new Map();
  for (let start = 0, end = 0; start < lines.length; start = end) {
    /** @type {string[]} */
    const repeats = [];
    const distinct = new Set();
    for (let length = 0; end < lines.length && end - start < BATCH_LINES; end += 1) {
      const line = lines[end];
      const copies = distinct.has(line) || line === "" ? 0 : (sent.get(line) ?? 0);
      length += (line.length + 1) * (copies + 1);
      if (length > BATCH_LENGTH && end > start) break;
      distinct.add(line);
      for (let copy = 0; copy < copies; copy += 1) repeats.push(line);
    }
    for (const line of lines.slice(start, end)) sent.set(line, (sent.get(line) ?? 0) + 1);
    yield { repeats, start, end };
  }
}

/**
 * @param {ImportResult} result
 * @param {ImportResult} reply
 * @param {number} repeats lines at the start of the batch that were already counted
 * @param {number} start
 */
function addReply(result, reply, repeats, start) {
  result.imported += reply.imported;
  result.skipped += reply.skipped;
  result.refused += reply.refused;
  // A repeat is a duplicate, unless a note says otherwise.
  result.duplicate += reply.duplicate - repeats;
  for (const note of reply.notes) {
    if (note.line > repeats) {
      result.notes.push({ ...note, line: note.line - repeats + start });
    } else {
      result.duplicate += 1;
      result[note.verdict] -= 1;
    }
  }
}
