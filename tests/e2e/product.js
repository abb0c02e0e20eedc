// The built binary, on a scratch store: its command line and its MCP server.
import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";

import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";

import "../deadlines/watch.js";
import { stopBackground } from "./background.js";

export const BINARY = fileURLToPath(new URL("../../dist/memorandum", import.meta.url));
const CACHES = process.platform === "darwin" ? join(homedir(), "Library/Caches") : (process.env.XDG_CACHE_HOME ?? join(homedir(), ".cache"));
/** For a test that gives the binary another home folder. */
export const CACHE = process.env.MEMORANDUM_CACHE_DIR ?? join(CACHES, "memorandum");
export const UUID = /[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}/;
/** In two halves, so that secret scanners leave this file alone. */
export const SECRET = "ghp_" + "Zq3vK8mN2xR7tY5wB9cD4fH6jL1pS0aE3gU8";
/** The card networks' test number. */
export const CARD = "4111 1111 1111 1111";

/** A folder and a store of their own. They go when test `t` ends, after whatever was started on them. */
export function scratch(t) {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "memorandum-e2e-")));
  const path = (name) => join(folder, name);
  // The developer's own settings must not reach the binary, but the model's cache is shared.
  const inherited = Object.entries(process.env).filter(([name]) => !/^(MEMORANDUM_(?!CACHE_DIR$)|HELMDECK_|CLAUDE_|PG)/.test(name));
  const env = { ...Object.fromEntries(inherited), MEMORANDUM_STORE: path("store.db") };
  const stops = [];
  t.after(async () => {
    await Promise.all(stops.map((stop) => stop()));
    await stopBackground(folder);
    rmSync(folder, { recursive: true });
  });

  /** Gives `{status, stdout, stderr}`, whatever the status. */
  function attempt(words, options = {}) {
    const result = spawnSync(BINARY, words, { cwd: folder, env, encoding: "utf8", maxBuffer: 1 << 28, ...options });
    // A command that has no use for its input may exit before that is written.
    if (result.error?.code !== "EPIPE") assert.ifError(result.error);
    return result;
  }

  /** Gives the output of a command that must succeed. */
  function run(...words) {
    const { status, stdout, stderr } = attempt(words);
    assert.equal(status, 0, `${words.join(" ")}: ${stderr}`);
    return stdout;
  }

  async function mcpAs(name, ...words) {
    const client = new Client({ name, version: "1" });
    stops.push(() => client.close());
    await client.connect(new StdioClientTransport({ command: BINARY, args: ["mcp", ...words], cwd: folder, env }));
    return toolsOf(client);
  }

  return {
    folder,
    path,
    /** What later commands run with. A test may add to it. */
    env,
    attempt,
    run,
    json: (...words) => JSON.parse(run("--json", ...words)),
    /** The lines of an export, parsed. */
    exported: (...words) =>
      run("export", ...words)
        .split("\n")
        .filter(Boolean)
        .map((line) => JSON.parse(line)),
    write(name, content) {
      writeFileSync(path(name), content);
      return path(name);
    },
    /** Leaves a command running, under a launcher if there is one. */
    start(words, { launcher = [], ...options } = {}) {
      const [program, ...rest] = [...launcher, BINARY, ...words];
      const child = spawn(program, rest, { cwd: folder, env, ...options });
      const exited = once(child, "exit");
      stops.push(() => {
        child.kill("SIGKILL");
        return exited;
      });
      return child;
    },
    /** Connects to `memorandum mcp` with these further arguments. Its log goes to this process's standard error. */
    mcp: (...words) => mcpAs("e2e", ...words),
    mcpAs,
  };
}

/** Waits until the background has embedded all that is queued. The test's deadline bounds it. */
export async function embedded({ json }) {
  while ((await json("health")).queued !== 0) await sleep(100);
}

/** Checked calls through a connected client, whatever its transport. */
export async function toolsOf(client) {
  // Having listed them, the client holds every result to its tool's output schema.
  const { tools } = await client.listTools();

  async function reply(name, args, isError) {
    const result = await client.callTool({ name, arguments: args });
    assert.equal(result.isError ?? false, isError, `${name}: ${JSON.stringify(result.content)}`);
    assert.deepEqual(
      result.content.map(({ type }) => type),
      ["text"],
    );
    const [{ text }] = result.content;
    if (!text.startsWith("{")) {
      assert.equal(result.structuredContent, undefined);
      return text;
    }
    if (!isError) assert.deepEqual(result.structuredContent, JSON.parse(text));
    return JSON.parse(text);
  }

  return {
    client,
    tools,
    /** Each tool's argument names, with `*` after those that are required. */
    signatures: Object.fromEntries(
      tools.map(({ name, inputSchema: { properties, required = [] } }) => [
        name,
        Object.keys(properties)
          .map((argument) => (required.includes(argument) ? `${argument}*` : argument))
          .join(" "),
      ]),
    ),
    /** The reply of a call that must succeed: parsed if it is JSON, else its text. */
    call: (name, args = {}) => reply(name, args, false),
    /** The same, of a call that must fail. */
    refused: (name, args = {}) => reply(name, args, true),
    resource: async (uri) => JSON.parse((await client.readResource({ uri })).contents[0].text),
  };
}
