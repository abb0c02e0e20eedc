// The page's memories, on the server that sent the page. It is served as backend.js.
import { Refusal } from "./errors.js";
import { operations } from "./operations.js";
import { signIn } from "./session.js";
import { importLines } from "./upload.js";

/** @import { Backend, Prompts } from "./contract.js" */
/** @import { Send } from "./session.js" */

/**
 * @param {Prompts} prompts
 * @returns {Promise<Backend>}
 */
export async function connect({ askToken }) {
  const { send, user, signOut } = await signIn(askToken);
  /** @type {(name: string, json: string) => Promise<string>} */
  const call = async (name, json) => (await send(name, "application/json", json)).text();
  const mayWrite = await takesWrites(send);
  const whose = user.file
    ? `${user.name === "default" ? "Your memories" : `Memories of ${user.name}`}, in ${user.file.split(/[\\/]/).at(-1)}`
    : `Memories of ${user.name}, on ${location.host}`;
  return {
    ...operations(call),
    health: async () => JSON.parse(await call("health", "{}")),
    import: (lines, options) => importLines(send, lines, options),
    export: async () =>
      (await send("export")).text().catch(() => {
        throw new Refusal("The export broke off, so no file was saved. “memorandum export” can skip damaged records.");
      }),
    whose,
    owner: user.owner,
    mayWrite,
    signOut,
  };
}

/**
 * Only the server knows what a token allows. An empty dry run asks it, and changes nothing.
 * @param {Send} send
 */
function takesWrites(send) {
  return send("import?dry_run=true", "application/x-ndjson", "").then(
    () => true,
    (error) => error.status !== 403,
  );
}
