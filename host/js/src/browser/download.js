// Fetches the component's modules once, and keeps them in the Cache API under their hashes, so that
// a later start needs no network whatever headers the server sends.
import { messageOf } from "../error.js";
import { Pieces } from "./pieces.js";

/** @import { Progress } from "../shapes.js" */
/** @typedef {{ name: string, url: URL, bytes: number, sha256: string }} CoreModule */

export const CACHE = "memorandum-component";
/** A connection that brings nothing for this long is given up. */
const STALL_MILLISECONDS = 15_000;
/** Give up after this many connections in a row that bring the download no further. */
const ATTEMPTS = 2;

/** @param {string} sha256 */
export const cachePath = (sha256) => `/${CACHE}/${sha256}`;

/**
 * @param {CoreModule[]} modules
 * @param {(progress: Progress) => void} onProgress
 * @returns {Promise<Record<string, WebAssembly.Module>>}
 */
export async function download(modules, onProgress) {
  // The cache only saves time: a browser that refuses it, or has no room, downloads each time.
  const cache = await globalThis.caches?.open(CACHE).catch(() => undefined);
  const keys = modules.map(({ sha256 }) => new URL(cachePath(sha256), location.origin).href);
  for (const request of (await cache?.keys()) ?? []) {
    if (!keys.some((key) => request.url.startsWith(key))) await cache?.delete(request);
  }

  const kept = await Promise.all(modules.map(async (module, index) => compileKept(module, await cache?.match(keys[index]))));
  const total = modules.reduce((sum, { bytes }, index) => sum + (kept[index] ? 0 : bytes), 0);
  const received = modules.map(() => 0);
  const compiled = modules.map(async (module, index) => {
    if (kept[index]) return [module.name, kept[index]];
    const bytes = await fetchChecked(module, await Pieces.resume(cache, keys[index], module.bytes), (length) => {
      if (length <= received[index]) return;
      received[index] = length;
      onProgress({ done: received.reduce((sum, part) => sum + part), total });
    });
    await cache?.put(keys[index], new Response(bytes)).catch(() => {});
    return [module.name, await WebAssembly.compile(bytes)];
  });
  return Object.fromEntries(await Promise.all(compiled));
}

/**
 * Compiles the cached copy. Returns nothing if it is missing or damaged, so that it is fetched again.
 * @param {CoreModule} module
 * @param {Response | undefined} response
 */
async function compileKept({ sha256 }, response) {
  const bytes = await response?.arrayBuffer().catch(() => undefined);
  if (!bytes) return undefined;
  const [compiled, hash] = await Promise.all([WebAssembly.compile(bytes).catch(() => undefined), hashOf(bytes)]);
  return hash === sha256 ? compiled : undefined;
}

/** @param {BufferSource} bytes */
async function hashOf(bytes) {
  const digest = new Uint8Array(await crypto.subtle.digest("SHA-256", bytes));
  return Array.from(digest, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

/**
 * The hash keeps a cut-off download, or a server's fallback page, out of the cache.
 * @param {CoreModule} module
 * @param {Pieces} pieces
 * @param {(length: number) => void} onReceived
 */
async function fetchChecked({ name, url, sha256 }, pieces, onReceived) {
  try {
    for (let fruitless = 0, furthest = pieces.length; pieces.length < pieces.bytes.length; ) {
      try {
        await fetchRest(url, pieces, onReceived);
        break;
      } catch (error) {
        fruitless = pieces.length > furthest ? 0 : fruitless + 1;
        furthest = Math.max(furthest, pieces.length);
        if (fruitless === ATTEMPTS) throw error;
      }
    }
    await pieces.discard();
    const isWhole = pieces.length === pieces.bytes.length && (await hashOf(pieces.bytes)) === sha256;
    if (!isWhole) throw new Error("the server sent a different file");
    return pieces.bytes;
  } catch (error) {
    throw new Error(`Could not download ${name} (${messageOf(error)}). Check the connection and try again.`, {
      cause: error,
    });
  }
}

/**
 * @param {URL} url
 * @param {Pieces} pieces
 * @param {(length: number) => void} onReceived
 */
async function fetchRest(url, pieces, onReceived) {
  const stall = new AbortController();
  /** @type {<T>(arrival: Promise<T>) => Promise<T>} */
  const unlessStalled = (arrival) => {
    const timer = setTimeout(() => stall.abort(new Error("nothing more arrived")), STALL_MILLISECONDS);
    return arrival.finally(() => clearTimeout(timer));
  };
  const headers = pieces.length > 0 ? { Range: `bytes=${pieces.length}-` } : undefined;
  // The HTTP cache may hold another release under the same address.
  const response = await unlessStalled(fetch(url, { cache: "no-store", headers, signal: stall.signal }));
  if (!response.ok || !response.body) {
    // The server's file is shorter than the part already downloaded, so start again.
    if (response.status === 416) await pieces.restart();
    throw new Error(`status ${response.status}`);
  }
  if (response.status !== 206) await pieces.restart();
  const reader = response.body.getReader();
  for (let chunk; (chunk = (await unlessStalled(reader.read())).value); ) {
    if (!(await pieces.add(chunk))) return stall.abort();
    onReceived(pieces.length);
  }
}
