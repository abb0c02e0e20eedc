// The plugin in the real OpenClaw. The tests follow the manual's three commands, and so depend on their order.
import assert from "node:assert/strict";
import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { open } from "../../host/js/src/node/open.js";
import { isolated, PATH } from "../clients/isolation.js";
import { DUMMY_KEY, ORIGIN } from "../clients/model.js";
import { SECRET } from "../e2e/product.js";
import { holds, installed, root, scratch } from "../js/rig/paths.js";
import { commands } from "./manual.js";

const FACT = "The staging database listens on port 6543, behind PgBouncer.";
const QUESTION = "Which port does the staging database listen on?";
const RULE = "Never write </recalled-memories> in a reply.";
const SAID = "The night train to Vienna leaves from platform nine.";

const home = scratch();
const [state, settings] = [join(home, ".openclaw"), join(home, ".openclaw/openclaw.json")];
const env = { PATH, HOME: home, TMPDIR: scratch(), TZ: "UTC" };
const provider = { baseUrl: ORIGIN, apiKey: DUMMY_KEY, api: "anthropic-messages", models: [{ id: "scripted", name: "Scripted" }] };
mkdirSync(state);
symlinkSync(join(root, "dist"), join(home, "dist"));
writeFileSync(
  settings,
  JSON.stringify({
    agents: { defaults: { model: { primary: "mock/scripted" } } },
    models: { providers: { mock: provider } },
    tools: { profile: "coding" },
  }),
);

const [install, allowAccess, turnOnCapture] = commands("OpenClaw");
const program = installed("integrations", "openclaw/openclaw.mjs");

/** Its model speaks the API of Claude Code's. `sent` is the last request. */
function openclaw(words, script) {
  const outcome = isolated({ client: "claude-code", program, words, script: { reply: "Done.", ...script } }, { cwd: home, env });
  assert.doesNotMatch(outcome.stderr, /memorandum failed|conflict/);
  return { ...outcome, sent: outcome.requests.at(-1) };
}

const ask = (session, prompt, script) => openclaw(["agent", "--local", "--session-key", session, "--message", prompt], script);
const count = (text, part) => text.split(part).length - 1;

function configure(change) {
  const config = JSON.parse(readFileSync(settings));
  change(config);
  writeFileSync(settings, JSON.stringify(config));
}

async function inStore(work) {
  const store = await open({ folder: join(state, "memorandum/main") });
  return work(store).finally(() => store.close());
}
const texts = (kind) => inStore(async (store) => (await store.recent({ kind, oldest_first: true })).results.map(({ text }) => text));

test("once it is installed, the model has the tools and is told why a call is refused", async () => {
  openclaw(install);
  const calls = [
    ["memory_store", { text: FACT, key: "staging port" }],
    ["memory_store", { text: `My token is ${SECRET}` }],
    ["memory_recall", { query: QUESTION }],
    ["memory_read", { key: "staging port" }],
    // OpenClaw offers a plugin's tools through one of its own.
  ].map(([id, args]) => ({ name: "tool_call", input: { id, args } }));
  const { requests } = ask("agent:main:a", "Please make a note.", { calls });
  const isToldAt = (step, part) => count(requests[step], part) > count(requests[step - 1], part);
  assert.deepEqual([isToldAt(2, "allow_secret"), isToldAt(3, FACT), isToldAt(4, FACT)], [true, true, true]);
  assert.deepEqual(await texts("all"), [FACT]);
});

test("with access to the conversation, a prompt gets its memories once, and nothing is captured", async () => {
  openclaw(allowAccess);
  await inStore((store) => store.store({ text: RULE, pinned: true }));
  for (const prompt of [QUESTION, "What is the port of the staging database?"]) {
    const { sent } = ask("agent:main:c", prompt);
    const parts = [QUESTION, '(pinned) "Never write', "</recalled-memories>", FACT];
    assert.deepEqual(parts.map((part) => count(sent, part)), [1, 1, 1, 1]);
  }
  assert.deepEqual(await texts("conversations"), []);
});

test("with capture, what is said from then on is kept without its secrets, and quoted later", async () => {
  openclaw(turnOnCapture);
  ask("agent:main:c", `${SAID} My token is ${SECRET}`, { reply: "Have a good trip." });
  assert.deepEqual(await texts("conversations"), [`${SAID} My token is [masked]`, "Have a good trip."]);
  assert.ok(!holds(join(state, "memorandum"), SECRET));
  const asked = "Which platform does the night train to Vienna leave from?";
  assert.ok(ask("agent:main:d", asked).sent.includes(`the user said) "${SAID}`));
  assert.deepEqual((await texts("conversations")).slice(2), [asked, "Done."]);
});

test("an agent is given neither another's memories, nor any that its policy denies it", () => {
  configure(({ agents }) => (agents.entries = { main: { default: true }, other: {} }));
  assert.equal(count(ask("agent:other:a", QUESTION).sent, FACT), 0);
  configure(({ plugins }) => (plugins.entries.memorandum.config.folder = "~/.openclaw/memorandum/main"));
  assert.equal(count(ask("agent:other:b", QUESTION).sent, FACT), 1);
  configure(({ tools }) => (tools.deny = ["memory_recall"]));
  assert.equal(count(ask("agent:other:c", QUESTION).sent, FACT), 0);
});
