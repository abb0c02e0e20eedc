// Memorandum as OpenClaw's memory: the tools, recall for each prompt, and capture if it is turned on.
import { readFileSync } from "node:fs";
import { homedir } from "node:os";
import { resolve } from "node:path";
import { open } from "memorandum";
// @ts-expect-error OpenClaw supplies this when it loads the plugin.
import { isIncognitoSessionKey } from "openclaw/plugin-sdk/routing";
import { blockOf } from "./block.js";
import { lastExchange } from "./turns.js";

/** @import { Store } from "memorandum" */
/** @typedef {{ agentId?: string, sessionId?: string, sessionKey?: string, trigger?: string, toolAuthority?: any }} Run */

/** @type {{ operation: string, name: string, description: string, parameters: object }[]} */
const TOOLS = JSON.parse(readFileSync(new URL("tools.json", import.meta.url), "utf8"));

/** @param {any} api */
function register(api) {
  const { folder, capture } = api.pluginConfig ?? {};
  /** @type {Map<string, Promise<Store>>} */
  const stores = new Map();

  /** @param {Run} run */
  function storeOf({ agentId = "main" }) {
    // `api.resolvePath` gives nothing once the plugin has registered.
    const named = folder?.replace(/^~(?=$|[\\/])/, homedir) ?? `memorandum/${encodeURIComponent(agentId)}`;
    const path = resolve(api.runtime.state.resolveStateDir(process.env), named);
    const store = stores.get(path) ?? open({ folder: path });
    stores.set(path, store);
    store.catch(() => stores.delete(path));
    return store;
  }

  for (const { operation, ...tool } of TOOLS) {
    const toolFor = (/** @type {Run} */ run) => ({
      ...tool,
      label: tool.name,
      async execute(/** @type {string} */ _id, /** @type {object} */ request) {
        const details = await (await storeOf(run)).asTool(operation, request);
        return { content: [{ type: "text", text: JSON.stringify(details) }], details };
      },
    });
    api.registerTool(toolFor, { name: tool.name });
  }

  /**
   * @param {{ prompt: string, currentUserMessage?: string }} event
   * @param {Run} run
   */
  async function recall({ prompt, currentUserMessage = prompt }, run) {
    // Whoever may not call the tool must not get its results this way.
    if (!run.toolAuthority?.allows("memory_recall")) return;
    const store = await storeOf(run);
    const { memories } = await store.context({ pinned: true });
    if (currentUserMessage.trim()) {
      const request = { prompt: currentUserMessage, given: memories.map(({ id }) => id), conversation: run.sessionId };
      memories.push(...(await store.context(request)).memories);
    }
    return memories.length > 0 ? { prependContext: blockOf(memories) } : undefined;
  }
  api.on("before_prompt_build", recall, { requiresToolAuthority: true });

  /**
   * @param {{ success: boolean, messages: import("./turns.js").Message[] }} event
   * @param {Run} run
   */
  async function keep({ success, messages }, run) {
    if (!success || run.trigger !== "user" || isIncognitoSessionKey(run.sessionKey)) return;
    const { notes } = await (await storeOf(run)).import(lastExchange(messages, run.sessionId));
    for (const { verdict, note } of notes) if (verdict === "refused") api.logger.warn(`A turn was not kept: ${note}`);
  }
  if (capture) api.on("agent_end", keep);

  const closeAll = () => Promise.allSettled([...stores].map(async ([path, store]) => stores.delete(path) && (await store).close()));
  api.registerService({ id: "memorandum", start() {}, stop: closeAll });
}

export default { id: "memorandum", name: "Memorandum", register };
