// Fetches the component's modules once, and keeps them in the Cache API under their hashes, so that
// a later start needs no network whatever headers the server sends.
import { messageOf } from "../error.js";

/** @import { Progress } from "../shapes.js" */
/** @typedef {{ name: string, url: URL, bytes: number, sha256: string }} CoreModule */

const CACHE = "memorandum-component";

/**
 * @param {CoreModule[]} modules
 * @param {(progress: Progress) => void} onProgress
 * @returns {Promise<Record<string, WebAssembly.Module>>}
 */
export async function download(modules, onProgress) {
  // The cache only saves time: a browser that refuses it, or has no room, downloads each time.
  const cache = await globalThis.caches?.open(CACHE).catch(() => undefined);
  const keys = modules.map(({ sha256 }) => new URL(`/${CACHE}/${sha256}`, location.origin).href);
  for (const request of (await cache?.keys()) ?? []) {
    if (!keys.includes(request.url)) await cache?.delete(request);
  }

  const kept = await Promise.all(keys.map((key) => cache?.match(key)));
  const total = modules.reduce((sum, { bytes }, index) => sum + (kept[index] ? 0 : bytes), 0);
  let done = 0;
  const compiled = modules.map(async (module, index) => {
    const cached = await kept[index]?.arrayBuffer().catch(() => undefined);
    if (cached) return [module.name, await WebAssembly.compile(cached)];

    const bytes = await fetchChecked(module, (received) => {
      done += received;
      onProgress({ done, total: Math.max(done, total) });
    });
    await cache?.put(keys[index], new Response(bytes)).catch(() => {});
    return [module.name, await WebAssembly.compile(bytes)];
  });
  return Object.fromEntries(await Promise.all(compiled));
}

/**
 * The hash keeps a cut-off download, or a server's fallback page, out of the cache.
 * @param {CoreModule} module
 * @param {(bytes: number) => void} onReceived
 */
async function fetchChecked({ name, url, sha256 }, onReceived) {
  try {
    // Revalidated, because the HTTP cache may hold another release under the same address.
    const response = await fetch(url, { cache: "no-cache" });
    if (!response.ok || !response.body) throw new Error(`status ${response.status}`);
    const counter = new TransformStream({
      transform(chunk, controller) {
        onReceived(chunk.length);
        controller.enqueue(chunk);
      },
    });
    const bytes = await new Response(response.body.pipeThrough(counter)).arrayBuffer();
    const digest = new Uint8Array(await crypto.subtle.digest("SHA-256", bytes));
    if (Array.from(digest, (byte) => byte.toString(16).padStart(2, "0")).join("") !== sha256) {
      throw new Error("the server sent a different file");
    }
    return bytes;
  } catch (error) {
    throw new Error(`Could not download ${name} (${messageOf(error)}). Check the connection and try again.`, {
      cause: error,
    });
  }
}
