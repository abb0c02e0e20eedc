// The Claude Code plugin and the Gemini CLI extension, installed by the manual's commands.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { cpSync, mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";

import { BINARY, scratch } from "../e2e/product.js";
import { commands } from "../integrations/manual.js";
import { installed, root } from "../js/rig/paths.js";
import { claudeCode } from "./claude-code.js";
import { geminiCli } from "./gemini-cli.js";
import { isolated, PATH } from "./isolation.js";

const FACT = "The staging database listens on port 6543, behind PgBouncer.";
const QUESTION = "Which port does the staging database listen on?";
const IN_CLAUDE = "mcp__plugin_memorandum_memorandum__memory_store";
const IN_GEMINI = "mcp_memorandum_memory_store";

const PACKAGES = [
  {
    client: claudeCode,
    heading: "Claude Code",
    validations: ["plugin", "marketplace"].map((it) => ["plugin", "validate", "--strict", `integrations/claude-code/.claude-plugin/${it}.json`]),
    allow: ["--allowedTools", IN_CLAUDE],
    calls: [
      { name: "ToolSearch", input: { query: `select:${IN_CLAUDE}` } },
      { name: IN_CLAUDE, input: { text: FACT } },
    ],
  },
  {
    client: geminiCli,
    heading: "Gemini CLI",
    validations: [["extensions", "validate", "integrations/gemini-cli"]],
    allow: ["--allowed-tools", IN_GEMINI],
    calls: [{ name: IN_GEMINI, args: { text: FACT } }],
  },
];

for (const { client, heading, validations, allow, calls } of PACKAGES) {
  test(`${client.id}: its package is valid, and what the model stores is recalled once, in that project only`, (t) => {
    const { folder, path, json } = scratch(t);
    const env = { ...client.env, PATH: `${dirname(BINARY)}:${PATH}`, HOME: path("home"), TMPDIR: path("tmp"), XDG_RUNTIME_DIR: path("tmp") };
    for (const name of ["home/.cache", "home/.gemini", "tmp", "shop", "blog"]) mkdirSync(path(name), { recursive: true, mode: 0o700 });
    for (const [name, text] of Object.entries(client.files)) writeFileSync(join(env.HOME, name), text);
    symlinkSync(json("health").cache, path("home/.cache/memorandum"));
    cpSync(join(root, "integrations", client.id), path(`integrations/${client.id}`), { recursive: true });
    const program = installed("clients", client.program);
    const run = (cwd, words, { calls, typed } = {}) =>
      isolated({ client: client.id, program, words, script: { calls, reply: "Done." }, typed }, { cwd, env });
    const timesSent = ({ requests }) => requests.at(-1).split(FACT).length - 1;

    for (const words of validations) run(folder, words);
    // Gemini CLI asks whether to trust the extension's folder.
    for (const words of commands(heading)) run(folder, words, { typed: "y\n" });
    run(path("shop"), [...client.words({ prompt: "Please make a note." }), ...allow], { calls });
    const listed = execFileSync(BINARY, ["--json", "recent"], { env });
    assert.deepEqual(JSON.parse(listed).results.map(({ text, scope }) => [text, scope]), [[FACT, path("shop")]]);
    assert.equal(timesSent(run(path("shop"), client.words({ prompt: QUESTION }))), 1);
    assert.equal(timesSent(run(path("blog"), client.words({ prompt: QUESTION }))), 0);
  });
}
