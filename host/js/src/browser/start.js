import { Channel } from "../channel.js";
import { MemorandumError } from "../error.js";

/**
 * Starts the worker that holds a store.
 * @param {string} name
 * @param {(progress: import("../shapes.js").Progress) => void} [onProgress]
 */
export async function start(name, onProgress) {
  if (!globalThis.navigator?.storage?.getDirectory || !navigator.locks) {
    throw new MemorandumError(
      "unavailable",
      "Memories need the browser's private file system. Serve the page over HTTPS or from localhost, in a current browser.",
    );
  }
  const worker = new Worker(new URL("./worker.js", import.meta.url), { type: "module" });
  const channel = new Channel({
    send: (call) => worker.postMessage(call),
    terminate: () => worker.terminate(),
    onProgress,
  });
  worker.onmessage = ({ data }) => channel.receive(data);
  worker.onerror = (event) => channel.fail(event.message || "its script did not load");
  await channel.open({ name });
  return channel;
}
