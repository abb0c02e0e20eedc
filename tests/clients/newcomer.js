// Times a newcomer in an empty home: install, connect, tell Claude Code a fact, and have a new conversation know it.
// Usage: ./x time-install
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readdirSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";

import { claudeCode } from "./claude-code.js";
import { isolated, PATH } from "./isolation.js";

const FACT = "The staging database listens on port 6543.";
/** What the download may need of the developer's environment. */
const NETWORK = /^(HF_ENDPOINT|SSL_CERT_(FILE|DIR)|(HTTPS|ALL|NO)_PROXY)$/i;

const release = resolve(process.argv[2]);
const folder = mkdtempSync(join(tmpdir(), "memorandum-newcomer-"));
process.on("exit", () => rmSync(folder, { recursive: true }));
const [home, temporary] = ["home", "tmp"].map((name) => mkdirSync(join(folder, name), { recursive: true, mode: 0o700 }));
const env = { HOME: home, PATH: `${home}/.local/bin:${PATH}`, TMPDIR: temporary, XDG_RUNTIME_DIR: temporary };
const network = Object.fromEntries(Object.entries(process.env).filter(([name]) => NETWORK.test(name)));

const run = (program, ...words) => execFileSync(program, words, { cwd: home, env: { ...env, ...network }, stdio: "pipe" });

/** Gives what the model was last sent in a new conversation. */
function ask(prompt, call) {
  const program = join(process.env.MEMORANDUM_BUILD_DIR, "clients/node_modules", claudeCode.program);
  const job = { client: claudeCode.id, program, words: claudeCode.words({ prompt, mayStore: true }), script: { call, reply: "Noted." } };
  return isolated(job, { cwd: home, env: { ...env, ...claudeCode.env } }).requests.at(-1);
}

const print = (name, milliseconds) => console.log(`${(milliseconds / 1000).toFixed(1).padStart(6)} s  ${name}`);

function timed(name, step) {
  const start = Date.now();
  step();
  print(name, Date.now() - start);
  return start;
}

const start = timed("install", () => run("sh", join(release, "install.sh"), release));
const connecting = timed("connect", () => run("memorandum", "connect", claudeCode.id, "--hooks"));
const models = join(home, ".cache/memorandum/models");
const written = readdirSync(models, { recursive: true }).map((name) => statSync(join(models, name)).mtimeMs);
print("  of which until the models were downloaded", Math.max(...written) - connecting);
timed("a conversation stores a fact", () => ask("Please make a note.", { tool: "store", input: { text: FACT } }));
timed("a new one recalls it", () => assert.ok(ask("Which port does the staging database listen on?").includes(FACT)));
print("in all", Date.now() - start);
