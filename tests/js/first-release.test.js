// Programs of 1.0.0 run unchanged against this release. They come from an archive of that release's commit.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { memoriesIn, texts } from "../e2e/evidence.js";
import { scratch as product } from "../e2e/product.js";
import { invoke } from "./hosts/stock.js";
import { built, root, scratch } from "./rig/paths.js";

const old = scratch();
execFileSync("tar", ["-xzf", join(root, "tests/promises/programs/1.0.0.tar.gz"), "-C", old]);
writeFileSync(join(old, "package.json"), '{ "type": "module" }');

function examples(page, language) {
  const blocks = readFileSync(join(old, "docs", page), "utf8").matchAll(/^```(\w*)\n(.*?)^```$/gms);
  return [...blocks].filter((block) => block[1] === language).map((block) => block[2]);
}

test("the Python and Rust examples that the recipes run are those of 1.0.0", () => {
  for (const [ours, released] of [
    ["tests/promises/programs/remember.py", "examples/python/remember.py"],
    ["host/runtime/examples/remember.rs", "host/runtime/examples/remember.rs"],
  ]) {
    assert.equal(readFileSync(join(root, ours), "utf8"), readFileSync(join(old, released), "utf8"), `${ours} has changed`);
  }
});

test("the command line's examples", (t) => {
  const { folder, env } = product(t);
  const script = examples("cli.md", "sh").filter((block) => !block.includes("memorandum setup")).join("");
  const options = { cwd: folder, env: { ...env, PATH: built("dist") + delimiter + env.PATH }, encoding: "utf8", stdio: "pipe" };
  assert.match(execFileSync("bash", ["-euo", "pipefail", "-c", script], options), /I live in Paris/);
});

test("the JavaScript example", () => {
  mkdirSync(join(old, "node_modules"));
  symlinkSync(join(root, "host/js"), join(old, "node_modules/memorandum"));
  writeFileSync(join(old, "example.js"), examples("javascript.md", "js")[0]);
  assert.equal(execFileSync(process.execPath, ["example.js"], { cwd: old, encoding: "utf8" }), "I never eat meat\n");
});

test("the calls of the wasmtime CLI's examples", async () => {
  const [folder, replies] = [scratch(), []];
  for (const [, call] of examples("hosts.md", "sh").join("").matchAll(/--invoke '(.*)'/g)) replies.push((await invoke(folder, call)).stdout);
  assert.deepEqual(replies.map((reply) => reply.slice(0, 3)), ["ok(", "ok(", "ok("]);
  assert.match(replies[1], /I never eat meat/);
});

// It knows only the records and functions of 1.0.0's WIT. This release's npm package calls the JSON API instead.
test("the Node host, on this release's components", async (t) => {
  symlinkSync(built("host/js/generated"), join(old, "host/js/generated"));
  const { open } = await import(pathToFileURL(join(old, "host/js/src/node/open.js")));
  const [memory, copy] = [await open({ folder: scratch() }), await open({ folder: scratch() })];
  t.after(() => Promise.all([memory.close(), copy.close()]));

  const { memory: lyon } = await memory.store({ text: "I live in Lyon", key: "home city", tags: ["home"], metadata: { floor: 2 } });
  await memory.store({ text: "I never eat meat", key: "diet", category: "habits", ttl_seconds: 86400 });
  await memory.correct({ id: lyon.id, text: "I live in Paris" });
  const home = await memory.get({ key: "home city" });
  assert.deepEqual([texts(home.replaced), home.memory.text, home.replaced[0].metadata], [["I live in Lyon"], "I live in Paris", { floor: 2 }]);
  assert.equal((await memory.recall({ query: "dietary restrictions" })).results[0].text, "I never eat meat");
  assert.deepEqual(texts((await memory.recent({ category: "habits" })).results), ["I never eat meat"]);
  assert.ok(texts((await memory.context({ query: "where do I live" })).memories).includes("I live in Paris"));
  assert.equal((await memory.overview()).current, 2);
  await assert.rejects(memory.get({ key: "shoe size" }), { code: "not_found" });

  assert.equal((await memory.forget({ key: "diet" })).deleted_ids.length, 1);
  await copy.import(await memory.export());
  assert.deepEqual(texts(memoriesIn(await copy.export())), ["I live in Lyon", "I live in Paris"]);
  assert.equal((await copy.maintain({ verify: true })).verified, 2);
  assert.equal((await copy.health()).status, "ok");
});
