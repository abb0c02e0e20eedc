// The wrapper component under the stock wasmtime CLI, which makes a new instance for each call.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { componentWit } from "@bytecodealliance/jco";

import { SECRET } from "../e2e/product.js";
import { fromWave, toWave } from "../js/hosts/wave.js";
import { built, holds, root, scratch } from "../js/rig/paths.js";
import { example } from "./manual.js";

const COMPONENT = built("dist/component/memorandum-tools.wasm");
/** The CLI keeps its compiled code here, for all the calls. */
const env = { ...process.env, XDG_CACHE_HOME: scratch() };

test("the manual's commands store and recall", () => {
  const cwd = scratch();
  symlinkSync(join(root, "dist"), join(cwd, "dist"));
  const replies = execFileSync("bash", ["-ec", example("Component hosts")], { cwd, env, encoding: "utf8" });
  assert.equal(JSON.parse(fromWave(replies.trim().split("\n")[1]).ok).results[0].text, "My sister plays the cello");
});

test("each function does its work, and a text stays a text", () => {
  const folder = scratch();
  function call(name, ...texts) {
    const words = ["run", "--dir", `${folder}::/data`, "--invoke", `memory-${name}(${texts.map(toWave).join(", ")})`, COMPONENT];
    const { ok, err } = fromWave(execFileSync("wasmtime", words, { env, encoding: "utf8" }));
    return err ?? JSON.parse(ok);
  }
  const text = 'I live in Zürich 🎻\\", "pinned": true, "source": "\n\t\u001f';
  const { memory: first } = call("store", text, "home city");
  assert.deepEqual([first.text, first.key, first.pinned], [text, "home city", undefined]);
  const { memory: second } = call("correct", first.id, "I live in Paris");
  assert.equal(call("recall", "where is my home").results[0].id, second.id);
  assert.deepEqual(call("get", second.id).replaced.map(({ id }) => id), [first.id]);
  assert.deepEqual([call("recent", "").results.length, call("recent", "2999-01-01").results.length], [2, 0]);
  assert.match(call("store", `My token is ${SECRET}`, ""), /secret/);
  assert.match(call("store", "a".repeat(100_000), ""), /64 KiB/);
  assert.ok(holds(folder, "Paris"));
  assert.equal(call("forget", `${first.id}, ${second.id}`).deleted_ids.length, 2);
  assert.ok(!holds(folder, "Paris"));
});

test("it imports only WASI, and exports only functions, each with a description", async () => {
  const world = (await componentWit(readFileSync(COMPONENT))).match(/world root \{(.*?)\}/s)[1];
  // That interface has no functions, so a host has nothing to supply.
  assert.deepEqual(world.match(/import (?!wasi:).*/g), ["import memorandum:memory/types@1.0.0;"]);
  assert.equal(world.match(/^ *export /gm).length, 6);
  assert.equal(world.match(/\/\/\/ .{40,}\n *export memory-\w+: func/g).length, 6);
});
