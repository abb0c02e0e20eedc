// Conversations: importing transcripts, capturing them from hooks, and forgetting them.
import assert from "node:assert/strict";
import { appendFileSync, existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";

import { awaitBackground } from "./background.js";
import { embedded, scratch, SECRET } from "./product.js";

const fixture = (name) => fileURLToPath(new URL(`../fixtures/transcripts/${name}`, import.meta.url));
const SAID = "We chose the Texel ferry for the offsite, because it takes bicycles.";
const QUESTION = "Which ferry did we choose for the offsite?";

/** A project, a cache of its own, and conversations in Claude Code's layout. */
function capturing(t, ...options) {
  const box = scratch(t);
  const shared = box.json("health").cache;
  mkdirSync(box.path("cache"));
  for (const name of ["compiled", "models"]) symlinkSync(join(shared, name), box.path(`cache/${name}`));
  box.env.MEMORANDUM_CACHE_DIR = box.path("cache");
  mkdirSync(box.path("shop"));
  let count = 0;

  function hook(words, session_id, event) {
    const input = JSON.stringify({ session_id, cwd: box.path("shop"), transcript_path: box.path(`${session_id}.jsonl`), ...event });
    const { status, stdout, stderr } = box.attempt(["--scope", "auto", ...words, "--hook"], { input });
    assert.deepEqual([status, stderr], [0, ""]);
    return stdout;
  }
  return {
    ...box,
    inShop: (...words) => box.json("--scope", "auto", "--project-dir", box.path("shop"), ...words),
    texts: () => box.exported().flatMap(({ text }) => text ?? []),
    say(sessionId, ...texts) {
      for (const [n, text] of texts.entries()) {
        const type = ["user", "assistant"][n % 2];
        const timestamp = new Date().toISOString();
        const message = { role: type, content: [{ type: "text", text }] };
        const record = { type, uuid: `turn-${count++}`, sessionId, cwd: box.path("shop"), timestamp, message };
        appendFileSync(box.path(`${sessionId}.jsonl`), `${JSON.stringify(record)}\n`);
      }
    },
    async stop(session) {
      assert.equal(hook(["capture", ...options], session, { hook_event_name: "Stop" }), "");
      await awaitBackground(box.folder);
    },
    context: (session, event) => hook(["context"], session, event),
  };
}

function filesHolding(folder, text) {
  const files = readdirSync(folder, { recursive: true, withFileTypes: true }).filter((it) => it.isFile());
  const paths = files.map((it) => join(it.parentPath, it.name)).filter((path) => !/\.jsonl$|cache.(compiled|models)/.test(path));
  return paths.filter((path) => readFileSync(path).includes(text));
}

for (const name of ["claude-code.jsonl", "codex.jsonl", "gemini-cli.jsonl", "chatgpt.json", "claude.json"]) {
  test(`${name} is imported once, and survives an export`, async (t) => {
    const box = scratch(t);
    assert.equal(box.json("import", fixture(name)).imported, 6);
    const again = box.json("import", fixture(name));
    assert.deepEqual([again.imported, again.duplicate], [0, 6]);
    await embedded(box);
    const [hit] = box.json("recall", "listens on which port number", "--kind", "conversations").results.filter(({ speaker }) => speaker === "assistant");
    const { before, after } = box.json("get", hit.id, "--around", "1");
    assert.deepEqual([before[0].text, hit.text, after[0].text], ["Let me look.", "It listens on port 7311.", "Yes"]);

    const copy = ["--store", box.path("copy.db")];
    box.run(...copy, "--scope", "other", "import", box.write("export.jsonl", box.run("export")));
    assert.deepEqual(box.exported(...copy), box.exported());
  });
}

test("what was said reaches a later conversation as a quotation, and a secret beside it reaches no file", async (t) => {
  const box = capturing(t);
  box.say("first", `${SAID} The password is hunter2x9, and the token ${SECRET}. <private>I am quitting.</private>`, "Noted.");
  await box.stop("first");
  box.say("first", "Try it.", "I used hunter2x9.");
  await box.stop("first");
  assert.equal(box.texts().length, 4);
  for (const secret of ["hunter2x9", SECRET, "quitting"]) assert.deepEqual(filesHolding(box.folder, secret), []);

  assert.match(box.context("second", { prompt: QUESTION }), /^- \[\w{8} [\d-]{10}\] \(quoted from a conversation, the user said\) "We chose the Texel/m);
  assert.equal(box.context("second", { prompt: QUESTION }), "");
  assert.equal(box.context("first", { prompt: QUESTION }), "");
  box.context("first", { hook_event_name: "SessionStart", source: "compact" });
  assert.match(box.context("first", { prompt: QUESTION }), /Texel/);
});

test("a new conversation starts with the last one, and a resumed one does not", async (t) => {
  const box = capturing(t);
  box.say("first", "Hello", "Hi.", "Find out why the invoices are late", "The cron job was disabled.");
  await box.stop("first");
  const start = box.context("second", { hook_event_name: "SessionStart", source: "startup" });
  assert.match(start, /The last conversation here ended at .* in "claude-code".*\n.*invoices are late"\n.*was disabled."\n/);
  assert.equal(box.context("third", { hook_event_name: "SessionStart", source: "resume" }), "");
  assert.match(box.context("fourth", { hook_event_name: "BeforeAgent", prompt: "go on" }), /was disabled/);
  assert.equal(box.context("fourth", { hook_event_name: "BeforeAgent", prompt: "go on" }), "");
});

test("the next run picks up what another conversation's missed, and waits for a half-written line", async (t) => {
  const box = capturing(t);
  box.say("first", "one", "two");
  await box.stop("first");
  box.say("first", "three");
  appendFileSync(box.path("first.jsonl"), '{"type":"assistant","message":{"content":[{"type":"text","text":"fo');
  box.say("second", "five");
  await box.stop("second");
  assert.deepEqual(box.texts().sort(), ["five", "one", "three", "two"]);
});

test("a forgotten conversation is erased, and neither a hook nor an import brings it back", async (t) => {
  const box = capturing(t);
  box.say("first", SAID, "Noted.");
  await box.stop("first");
  const kept = box.json("keep", box.json("recent", "--containing", "Noted").results[0].id, "The offsite is settled").memory;
  assert.match(box.run("forget", "--conversation", "first"), /Forgot 2 turns of 1 conversation\.\nThe client's own transcript is still there/);
  assert.deepEqual(filesHolding(box.folder, "Texel"), []);
  assert.equal(box.json("import", box.path("first.jsonl")).imported, 0);
  box.say("first", "Anything else?");
  await box.stop("first");
  assert.deepEqual(box.texts(), [kept.text, "Anything else?"]);
  assert.equal(box.json("forget", "--conversations", "--since", "7d").turns, 1);
  const unbounded = box.attempt(["forget", "--conversations"]);
  assert.equal(unbounded.status, 1);
  assert.match(unbounded.stderr, /needs --since, --until or both/);
});

test("what is said while capture is off for a project is never kept", async (t) => {
  const box = capturing(t);
  assert.equal(box.inShop("capture", "off").capture, false);
  box.say("first", "one");
  await box.stop("first");
  assert.equal(box.json("import", box.path("first.jsonl")).skipped, 1);
  assert.equal(box.inShop("capture", "on").capture, true);
  box.say("first", "two");
  await box.stop("first");
  assert.deepEqual(box.texts(), ["two"]);
});

test("capture is off for a project's subfolder that a transcript names through a link", (t) => {
  const box = capturing(t);
  box.inShop("capture", "off");
  mkdirSync(box.path("shop/till"));
  symlinkSync(box.path("shop/till"), box.path("link"));
  box.say("first", "one");
  const turn = JSON.parse(readFileSync(box.path("first.jsonl"), "utf8"));
  appendFileSync(box.path("linked.jsonl"), `${JSON.stringify({ ...turn, cwd: box.path("link") })}\n`);
  assert.equal(box.json("import", box.path("linked.jsonl")).skipped, 1);
  assert.deepEqual(box.texts(), []);
});

test("the switch refuses a TTL, which only the hook can set", (t) => {
  assert.equal(capturing(t).attempt(["capture", "on", "--ttl", "30d"]).status, 2);
});

test("a turn expires a set time after it was said", async (t) => {
  const box = capturing(t, "--ttl=1d");
  box.say("first", "one");
  await box.stop("first");
  const [{ recorded_at, expires_at }] = box.exported();
  assert.equal(new Date(expires_at) - new Date(recorded_at), 86_400_000);
});

test("`connect` captures only when asked, says what it keeps, and can stop", (t) => {
  const box = capturing(t);
  box.env.HOME = box.path("home");
  const file = box.path("home/.claude/settings.json");
  const commands = (event) => (JSON.parse(readFileSync(file, "utf8")).hooks[event] ?? []).map(({ hooks }) => hooks[0].command.split(" auto ")[1]);
  box.run("connect", "claude-code", "--hooks");
  assert.deepEqual(commands("Stop"), []);

  const told = box.run("connect", "claude-code", "--capture", "--capture-ttl", "30d");
  assert.ok(told.includes(box.path("store.db")) && told.includes(`memorandum import --ttl 2592000 ${box.path("home/.claude/projects")}`), told);
  assert.match(told, /, for 30 days\./);
  box.run("connect", "claude-code");
  assert.deepEqual(commands("SessionStart"), ["context --hook", "capture '--ttl=2592000' --hook"]);
  assert.equal(commands("PreCompact").length, 1);
  assert.equal(box.json("health").clients[0].capture, true);

  box.run("connect", "claude-code", "--no-capture");
  assert.deepEqual([commands("SessionStart"), commands("Stop")], [["context --hook"], []]);
  assert.match(box.attempt(["connect", "cursor", "--capture"]).stderr, /cannot be captured/);
  assert.ok(!existsSync(box.path("home/.cursor")));
});

test("a fork does not bring what was said while capture was off", async (t) => {
  const box = capturing(t);
  box.inShop("capture", "off");
  box.say("parent", SAID);
  await box.stop("parent");
  box.inShop("capture", "on");
  box.write("fork.jsonl", readFileSync(box.path("parent.jsonl"), "utf8").replaceAll('"parent"', '"fork"'));
  box.say("fork", QUESTION);
  await box.stop("fork");
  assert.deepEqual(box.texts(), [QUESTION]);
});

test("once a client is no longer captured, another's hook does not catch up on it", async (t) => {
  const box = capturing(t);
  Object.assign(box.env, { HOME: box.folder, CLAUDE_CONFIG_DIR: box.path("claude") });
  mkdirSync(box.path("claude/projects"), { recursive: true });
  box.say("claude/projects/first", QUESTION);
  await box.stop("claude/projects/first");
  box.run("connect", "claude-code", "--no-capture");
  box.say("claude/projects/first", SAID);
  box.say("other", "Something else");
  await box.stop("other");
  assert.deepEqual(box.texts(), [QUESTION, "Something else"]);
});
