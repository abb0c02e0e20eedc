// `memorandum connect`, run in a home folder of its own.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { test } from "node:test";

import { startCluster } from "./cluster.js";
import { BINARY, CACHE } from "./product.js";

const MAC = process.platform === "darwin";
const CONFIG = MAC ? "Library/Application Support" : "xdg";
const DATA = MAC ? CONFIG : ".local/share";
const WORKSPACE = "${workspaceFolder}";
const EVENTS = ["SessionStart", "UserPromptSubmit"];
const [CURSOR, CODEX, SETTINGS] = [".cursor/mcp.json", ".codex/config.toml", ".claude/settings.json"];

const JSON_CLIENTS = [
  { client: "claude-code", file: ".claude.json", key: "mcpServers", type: "stdio", scope: "auto" },
  { client: "claude-desktop", file: `${CONFIG}/Claude/claude_desktop_config.json`, key: "mcpServers", scope: "personal" },
  { client: "cursor", file: CURSOR, key: "mcpServers", type: "stdio", scope: "auto", more: ["--project-dir", WORKSPACE] },
  { client: "vscode", file: `${CONFIG}/Code/User/mcp.json`, key: "servers", type: "stdio", scope: "auto", cwd: WORKSPACE },
  { client: "gemini-cli", file: ".gemini/settings.json", key: "mcpServers", scope: "auto" },
];

function newHome(t, files = {}) {
  const root = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "memorandum-connect-")));
  t.after(() => fs.rmSync(root, { recursive: true }));
  const path = (name) => join(root, name);
  for (const [name, text] of Object.entries(files)) {
    fs.mkdirSync(dirname(path(name)), { recursive: true });
    fs.writeFileSync(path(name), text);
  }
  // Built from nothing, so that no variable can point the command at a real client's files.
  const env = { PATH: process.env.PATH, HOME: root, XDG_CONFIG_HOME: path("xdg"), MEMORANDUM_CACHE_DIR: CACHE };
  const spawn = (program, words, input) => spawnSync(program, words, { env, input, cwd: root, encoding: "utf8" });
  const read = (name) => fs.readFileSync(path(name), "utf8");
  return {
    env,
    path,
    read,
    spawn,
    /** What every entry starts with. */
    paths: ["--store", path(`${DATA}/memorandum/memories.db`), "--cache-dir", env.MEMORANDUM_CACHE_DIR],
    json: (name) => JSON.parse(read(name)),
    run(...words) {
      const { status, stdout, stderr } = spawn(BINARY, words);
      assert.equal(status, 0, stderr);
      return stdout;
    },
    fail(...words) {
      const { status, stderr } = spawn(BINARY, words);
      assert.ok(status > 0, `${words.join(" ")} did not fail`);
      return stderr;
    },
  };
}

for (const { client, file, key, type, scope, more = [], cwd } of JSON_CLIENTS) {
  test(`${client} gets our entry once, and loses nothing when it goes`, (t) => {
    const before = { theme: "dark", [key]: { other: { command: "other" } } };
    const original = `${JSON.stringify(before, null, 2)}\n`;
    const home = newHome(t, { [file]: original });

    assert.match(home.run("connect", client), new RegExp(`Scope: ${scope}`));
    const args = [...home.paths, "--scope", scope, ...more, "mcp"];
    const memorandum = { ...(type && { type }), command: fs.realpathSync(BINARY), args, ...(cwd && { cwd }) };
    assert.deepEqual(home.json(file), { ...before, [key]: { ...before[key], memorandum } });

    const connected = home.read(file);
    assert.match(home.run("connect", client), /already/);
    assert.equal(home.read(file), connected);
    assert.equal(home.read(`${file}.memorandum-backup`), original);

    home.run("connect", client, "--remove");
    assert.deepEqual(home.json(file), before);
  });
}

test("codex gets a table, and its file is as it was after removal", (t) => {
  for (const newline of ["\n", "\r\n"]) {
    const original = ["# mine", 'model = "o3" # fast', "", "[mcp_servers.other]", 'command = "other"', ""].join(newline);
    const home = newHome(t, { [CODEX]: original });
    home.run("connect", "codex");
    const args = [...home.paths, "--scope", "auto", "mcp"].map((word) => `"${word}"`).join(", ");
    const table = ["", "[mcp_servers.memorandum]", `command = "${fs.realpathSync(BINARY)}"`, `args = [${args}]`, ""];
    assert.equal(home.read(CODEX), original + table.join(newline));
    assert.match(home.run("connect", "codex"), /already/);
    home.run("connect", "codex", "--remove");
    assert.equal(home.read(CODEX), original);
  }
});

test("comments, a byte order mark and the user's additions to our entry survive", (t) => {
  const text = '\ufeff// top\n{\n\t"mcpServers": {\n\t\t/* ours */\n\t\t"memorandum": { "command": "old", "env": { "A": "1" } },\n\t},\n}\n';
  const toml = '[mcp_servers.memorandum]\n# why\ncommand = "old" # moved\nenabled = true\n';
  const home = newHome(t, { [CURSOR]: text, [CODEX]: toml });
  home.run("connect", "cursor");
  home.run("connect", "codex");
  for (const kept of ["\ufeff// top\n", "/* ours */", '"env": { "A": "1" }']) assert.ok(home.read(CURSOR).includes(kept), kept);
  assert.match(home.read(CODEX), /# why\ncommand = ".*memorandum" # moved\nenabled = true/);
  assert.doesNotMatch(home.read(CURSOR), /"old"/);
});

test("a file that cannot be understood is left alone, with the snippet to paste", (t) => {
  const cases = [
    ["cursor", CURSOR, '{"a": 1 "b": 2}'],
    ["cursor", CURSOR, "[]"],
    ["cursor", CURSOR, '{"mcpServers": 3}'],
    ["cursor", CURSOR, '{"mcpServers": {"memorandum": {"url": "http://127.0.0.1/mcp"}}}'],
    ["codex", CODEX, "[unclosed"],
    ["codex", CODEX, "mcp_servers = 3"],
  ];
  for (const [client, file, text] of cases) {
    const home = newHome(t, { [file]: text });
    assert.match(home.fail("connect", client), /left alone.*"--scope", "auto".*"mcp"/s);
    assert.equal(home.read(file), text);
    assert.equal(fs.readdirSync(dirname(home.path(file))).length, 1);
  }
});

test("a dry run, and removing what is not there, neither write nor set up", (t) => {
  const home = newHome(t);
  home.env.MEMORANDUM_CACHE_DIR = home.path("cache");
  assert.match(home.run("connect", "claude-code", "--hooks", "--dry-run"), /"mcpServers".*UserPromptSubmit/s);
  home.run("connect", "codex", "--remove");
  assert.deepEqual(fs.readdirSync(home.path(".")), []);
});

test("the store, scope and tools are passed on", (t) => {
  const home = newHome(t);
  const args = () => home.json(CURSOR).mcpServers.memorandum.args;
  home.run("--store", home.path("work.db"), "--scope", "work", "connect", "cursor", "--tools", "native,memex");
  assert.deepEqual(args(), ["--store", home.path("work.db"), ...home.paths.slice(2), "--scope", "work", "mcp", "--tools", "native,memex"]);
  home.run("--scope", "", "connect", "cursor");
  assert.deepEqual(args(), [...home.paths, "mcp"]);
});

test("an unknown set of tools is refused, and nothing is written", (t) => {
  const home = newHome(t);
  for (const tools of ["nonsense", "native,nonsense"]) assert.match(home.fail("connect", "cursor", "--tools", tools), /nonsense/);
  assert.ok(!fs.existsSync(home.path(CURSOR)));
});

test("a linked file stays linked and keeps its mode; new files are private", (t) => {
  const home = newHome(t, { "dotfiles/claude.json": "{}" });
  const mode = (name) => fs.statSync(home.path(name)).mode & 0o777;
  fs.chmodSync(home.path("dotfiles/claude.json"), 0o640);
  fs.symlinkSync("dotfiles/claude.json", home.path(".claude.json"));
  home.run("connect", "claude-code", "--hooks");
  assert.ok(fs.lstatSync(home.path(".claude.json")).isSymbolicLink());
  assert.ok(home.json("dotfiles/claude.json").mcpServers.memorandum);
  assert.deepEqual([".claude.json", ".claude.json.memorandum-backup", SETTINGS].map(mode), [0o640, 0o600, 0o600]);
});

test("a client's own variable moves its files", (t) => {
  const home = newHome(t);
  Object.assign(home.env, { CLAUDE_CONFIG_DIR: home.path("a"), CODEX_HOME: home.path("b"), GEMINI_CLI_HOME: home.path("c") });
  home.run("connect", "claude-code", "--hooks");
  home.run("connect", "codex");
  home.run("connect", "gemini-cli");
  for (const file of ["a/.claude.json", "a/settings.json", "b/config.toml", "c/.gemini/settings.json"]) {
    assert.match(home.read(file), /memorandum/);
  }
});

test("hooks join the user's own, follow the server, and leave with it", (t) => {
  const before = { model: "opus", hooks: { SessionStart: [{ hooks: [{ type: "command", command: "other context --hook" }] }] } };
  const home = newHome(t, { [SETTINGS]: JSON.stringify(before, null, 2) });
  home.run("connect", "claude-code", "--hooks");
  home.run("--scope", "work", "connect", "claude-code");
  const { hooks } = home.json(SETTINGS);
  assert.deepEqual(EVENTS.map((event) => hooks[event].length), [2, 1]);
  for (const event of EVENTS) assert.match(hooks[event].at(-1).hooks[0].command, / --scope work context --hook$/);
  home.run("connect", "claude-code", "--remove");
  assert.deepEqual(home.json(SETTINGS), before);
});

test("the hook's command recalls when a shell runs it", (t) => {
  const home = newHome(t);
  const options = ["--store", home.path("it's my $store.db"), "--scope", "two words"];
  home.run(...options, "store", "I am allergic to peanuts");
  home.run(...options, "connect", "claude-code", "--hooks");
  const { command } = home.json(SETTINGS).hooks.UserPromptSubmit[0].hooks[0];
  const event = { hook_event_name: "UserPromptSubmit", cwd: home.path("."), prompt: "Am I allergic to peanuts?" };
  assert.match(home.spawn("sh", ["-c", command], JSON.stringify(event)).stdout, /I am allergic to peanuts/);
});

test("hooks that cannot be added stop the whole command", (t) => {
  const home = newHome(t, { [SETTINGS]: "{" });
  assert.match(home.fail("connect", "claude-desktop", "--hooks"), /has no hooks/);
  assert.match(home.fail("connect", "claude-code", "--hooks"), /left alone.*context --hook/s);
  assert.deepEqual([CONFIG, ".claude.json"].filter((file) => fs.existsSync(home.path(file))), []);
});

test("with no client, it lists what it finds", (t) => {
  const home = newHome(t, { [CODEX]: "", ".gemini/settings.json": "{" });
  home.run("connect", "cursor");
  const listing = home.run("connect");
  for (const line of [/^cursor +connected/m, /^codex +found/m, /^vscode +not found/m, /^gemini-cli +unreadable/m]) {
    assert.match(listing, line);
  }
});

test("every client with hooks gets them in its own shape, and is told what is left to approve", (t) => {
  for (const [client, file, events, timeout, approval] of [
    ["codex", ".codex/hooks.json", EVENTS, 10, /run \/hooks/],
    ["gemini-cli", ".gemini/settings.json", ["BeforeAgent"], 10_000, /folder that you have trusted/],
    ["cursor", ".cursor/hooks.json", ["sessionStart", "beforeSubmitPrompt", "preCompact"], 10, /asks before each tool/],
    ["vscode", ".copilot/hooks/memorandum.json", [...EVENTS, "PreCompact"], 10, /workspace that you have trusted/],
  ]) {
    const original = '{ "mine": true }\n';
    const home = newHome(t, { [file]: original });
    assert.match(home.run("connect", client, "--hooks"), approval);
    assert.equal(home.read(`${file}.memorandum-backup`), original);
    home.run("connect", client, "--hooks");
    const { hooks, version } = home.json(file);
    assert.deepEqual([Object.keys(hooks), version], [events, client === "cursor" ? 1 : undefined]);
    for (const [entry, ...others] of Object.values(hooks)) {
      const hook = ["cursor", "vscode"].includes(client) ? entry : entry.hooks[0];
      assert.deepEqual([hook.timeout, hook.command.endsWith(" context --hook"), others], [timeout, true, []]);
    }
    home.run("connect", client, "--remove");
    assert.doesNotMatch(home.read(file), /memorandum/);
  }
});

test("--allow-reads allows the read-only tools and no others, until the client is disconnected", (t) => {
  const before = { permissions: { allow: ["Bash(ls)"] } };
  const home = newHome(t, { [SETTINGS]: JSON.stringify(before) });
  const reads = ["memory_recall", "memory_get", "memory_recent", "memory_health"];
  assert.match(home.run("connect", "claude-code"), /Add --allow-reads/);
  for (const client of ["claude-code", "claude-code", "gemini-cli"]) home.run("connect", client, "--allow-reads");
  assert.deepEqual(home.json(SETTINGS).permissions.allow, ["Bash(ls)", ...reads.map((tool) => `mcp__memorandum__${tool}`)]);
  assert.ok(home.read(".gemini/policies/memorandum.toml").includes(`toolName = ${JSON.stringify(reads)}`));
  for (const client of ["claude-code", "gemini-cli"]) home.run("connect", client, "--remove");
  assert.deepEqual([home.json(SETTINGS), home.read(".gemini/policies/memorandum.toml")], [before, ""]);
});

test("health checks each connected client's entry", (t) => {
  const home = newHome(t);
  const found = () => Object.fromEntries(JSON.parse(home.run("--json", "health")).clients.map((it) => [it.client, it]));
  home.run("connect", "claude-code", "--hooks");
  assert.deepEqual(found(), { "claude-code": { client: "claude-code", hooks: true, capture: false, problems: [] } });

  home.run("connect", "codex", "--hooks");
  home.run("--store", home.path("other.db"), "connect", "cursor");
  fs.writeFileSync(home.path(SETTINGS), home.read(SETTINGS).replaceAll(fs.realpathSync(BINARY), "/moved/memorandum"));
  const { "claude-code": claude, codex, cursor } = found();
  assert.match(claude.problems.join(), /^\/moved\/memorandum is gone/);
  assert.match(codex.problems.join(), /until you trust them/);
  assert.match(cursor.problems.join(), /another store.*other\.db$/);
  assert.match(home.run("health"), /^cursor is connected, without hooks\.\n {2}It uses another store/m);
});

test("a database's password goes to a private file, where the client's command finds it", async (t) => {
  const cluster = await startCluster();
  t.after(cluster.remove);
  const home = newHome(t);
  // A password file gives `:` and `\` a meaning, and a URL the rest.
  const users = { cursor: "quokka:\\ @&%41", "claude-code": "wombat" };
  for (const [client, password] of Object.entries(users)) {
    cluster.sql("postgres", `CREATE ROLE "${client}" LOGIN IN ROLE tester PASSWORD '${password}'`);
    const place = `127.0.0.1:${cluster.port}/postgres`;
    const url = client === "cursor" ? `postgres://cursor:${encodeURIComponent(password)}@${place}` : `postgres://${place}?user=${client}&password=${password}`;
    assert.doesNotMatch(home.run("--store", url, "connect", client, "--hooks"), /quokka|wombat/);
    home.run("--store", cluster.url("postgres"), "store", `I use ${client}`);
  }

  for (const file of [CURSOR, ".claude.json"]) {
    const { args } = home.json(file).mcpServers.memorandum;
    const store = args[args.indexOf("--store") + 1];
    assert.equal(fs.statSync(new URL(store).searchParams.get("passfile")).mode & 0o777, 0o600);
    assert.match(home.run("--store", store, "recent"), /I use cursor/);
  }
  const holders = fs.readdirSync(home.path(""), { recursive: true }).filter((name) => fs.statSync(home.path(name)).isFile() && /quokka|wombat/.test(home.read(name)));
  assert.deepEqual(holders.map(dirname), Object.keys(users).map(() => `${DATA}/memorandum/passwords`));
});
