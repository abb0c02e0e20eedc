// A user's machine in a scratch folder: a home, repositories, and clients that `connect` has set up.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

import { minutes } from "../deadlines/processes.js";
import { BINARY, scratch } from "../e2e/product.js";
import { installed } from "../js/rig/paths.js";
import { isolated, PATH } from "./isolation.js";

const TESTED = process.env.TESTED_BINARY ?? BINARY;

const run = (program, words, options) =>
  execFileSync(program, words, { encoding: "utf8", stdio: "pipe", timeout: minutes(2), killSignal: "SIGKILL", ...options });

function withParent(path) {
  mkdirSync(dirname(path), { recursive: true });
  return path;
}

export function machine(t, clients, ...options) {
  const product = scratch(t);
  const { path } = product;
  const env = {
    PATH,
    HOME: path("home"),
    TZ: "UTC",
    // Codex keeps this from its servers, which then find the store only if `connect` wrote down its path.
    XDG_DATA_HOME: path("data"),
    // Claude Code would otherwise leave files and sockets in /tmp, beside those of the developer's own.
    TMPDIR: path("tmp"),
    XDG_RUNTIME_DIR: path("tmp"),
  };
  mkdirSync(env.TMPDIR, { mode: 0o700 });
  // Nothing can be downloaded in isolation, so the models are shared.
  const { cache } = JSON.parse(run(TESTED, ["--json", "health"], { cwd: product.folder, env: product.env }));
  symlinkSync(cache, withParent(path("home/.cache/memorandum")));

  const memorandum = (cwd, ...words) => run(TESTED, words, { cwd, env });
  const git = (cwd, ...words) => run("git", ["-c", "user.name=Test", "-c", "user.email=test@example.com", ...words], { cwd, env });
  const setRemote = (folder, url) => git(folder, "config", "remote.origin.url", url);

  for (const client of clients) {
    for (const [name, text] of Object.entries(client.files)) writeFileSync(withParent(join(env.HOME, name)), text);
    memorandum(env.HOME, "connect", client.id, "--hooks", "--allow-reads", ...options);
  }

  return {
    /** The bytes of the store, and of what capture keeps in the cache. */
    ourFiles() {
      const folders = [path("data/memorandum"), join(cache, "captures"), join(cache, "conversations")];
      const entries = folders.flatMap((folder) => readdirSync(folder, { recursive: true, withFileTypes: true }));
      return entries.filter((it) => it.isFile()).map((it) => readFileSync(join(it.parentPath, it.name)));
    },

    /** Gives the reply to a command in a project's scope. */
    json: (project, ...words) => JSON.parse(memorandum(project, "--json", "--scope", "auto", ...words)),

    /** Stores more than a conversation starts with, so that only a prompt can bring an older memory in. */
    crowd(project) {
      const rows = Array.from({ length: 60 }, (_, n) => `{"text": "Parcel ${n} went to the depot"}\n`);
      memorandum(project, "--scope", "auto", "import", product.write("crowd.jsonl", rows.join("")));
    },

    /** Every project has the same last folder name, so only its repository tells it from another. */
    project(name) {
      const folder = withParent(path(`${name}/app`));
      git(product.folder, "init", folder);
      git(folder, "commit", "--allow-empty", "-m", `Start ${name}`);
      setRemote(folder, `git@example.com:team/${name}.git`);
      return folder;
    },

    /** As if by https, where the project was cloned by ssh. */
    clone(project) {
      const folder = path(`clone-${randomUUID()}`);
      git(product.folder, "clone", project, folder);
      setRemote(folder, git(project, "config", "remote.origin.url").trim().replace("git@example.com:", "https://example.com/"));
      return folder;
    },

    /**
     * One turn, which resumes the turn `after` if there is one. `call`, `full` and `slow` are for the model.
     * `requests` has the text of each request that the model got, and `sent` that of the last.
     */
    ask(client, project, prompt, { after, call, full, slow, mayStore } = {}) {
      const reply = `Reply ${randomUUID()}.`;
      const words = client.words({ prompt, conversation: after?.conversation, mayStore });
      const job = { client: client.id, program: installed("clients", client.program), words, script: { call, reply, full, slow } };
      const { stdout, stderr, requests } = isolated(job, { cwd: project, env: { ...env, ...client.env } });
      const conversation = client.conversationIn(stdout);
      assert.ok(conversation && requests.length > 0, `${client.id} did not reach the model:\n${stdout}\n${stderr}`);
      if (after) assert.equal(conversation, after.conversation, `${client.id} did not resume`);
      return { prompt, reply, conversation, requests, sent: requests.at(-1) };
    },
  };
}
