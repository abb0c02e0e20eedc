import { resolve } from "node:path";
import { Worker } from "node:worker_threads";
import { Channel } from "../channel.js";
import { readOptions } from "../options.js";
import { Store } from "../store.js";

export * from "../public.js";

/**
 * Opens the store in a folder, which is made if need be. Other processes, and `wasmtime run`, may
 * use the folder at the same time. An idle store does not keep the process alive.
 * @param {object} options
 * @param {string} options.folder
 * @param {string} [options.scope] reads this scope and unscoped memories, and writes to this scope
 * @returns {Promise<Store>}
 */
export async function open(options) {
  const { folder, scope } = readOptions("open in Node", options);
  const location = resolve(folder);
  // The worker inherits no flags, since some, such as --input-type, suit only the application's entry point.
  const worker = new Worker(new URL("./worker.js", import.meta.url), { execArgv: [] });
  const channel = new Channel({
    send(call) {
      worker.ref();
      worker.postMessage(call);
    },
    idle: () => worker.unref(),
    terminate: () => worker.terminate(),
  });
  worker.on("message", (answer) => channel.receive(answer));
  worker.on("error", (error) => channel.fail(error.message));
  worker.on("exit", (code) => channel.fail(`exit code ${code}`));
  await channel.open({ folder: location });
  return new Store(channel, location, scope);
}
