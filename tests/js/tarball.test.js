// The package as someone else gets it: packed, and installed outside the checkout.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { before, test } from "node:test";
import { build } from "vite";
import { launch, visit } from "./rig/browser.js";
import { root, scratch } from "./rig/paths.js";
import { serve } from "./rig/server.js";

const app = scratch();
const run = (program, ...flags) => execFileSync(program, flags, { cwd: app, encoding: "utf8" });
const write = (name, text) => writeFileSync(join(app, name), text);
const program = (options, show) => `
  import { open } from "memorandum";
  const memory = await open(${options});
  await memory.store({ text: "I never eat meat" });
  const { results } = await memory.recall({ query: "dietary restrictions" });
  await memory.close();
  ${show}(results[0].text);`;

let packed;
before(() => {
  write("package.json", '{ "private": true, "type": "module" }');
  [packed] = JSON.parse(run("npm", "pack", "--json", join(root, "host/js")));
  run("npm", "install", "--offline", "--no-audit", packed.filename);
});

test("it holds the model once, with its licences", () => {
  assert.equal(packed.files.filter(({ size }) => size > 5e6).length, 1);
  const paths = packed.files.map(({ path }) => path);
  assert.deepEqual(["LICENSE-APACHE", "LICENSE-MIT", "README.md", "licences/crates.txt"].filter((path) => !paths.includes(path)), []);
});

test("it works in Node", () => {
  write("app.js", program('{ folder: "data" }', "console.log"));
  assert.equal(run(process.execPath, "app.js"), "I never eat meat\n");
});

test("its types check a caller, in Node and under a bundler", () => {
  const mistakes = `
    import type { Memory } from "memorandum";
    export const first: Memory = results[0];
    // @ts-expect-error
    memory.store({ text: "a", validTo: "2030-01-01" });
    // @ts-expect-error
    results[0].recordedAt;`;
  for (const [options, module] of [['{ folder: "data" }', "nodenext"], ['{ name: "notes" }', "preserve"]]) {
    write("typed.ts", program(options, "console.log") + mistakes);
    const flags = ["--noEmit", "--strict", "--target", "es2022", "--module", module, "typed.ts"];
    assert.equal(run(join(root, "node_modules/.bin/tsc"), ...flags), "");
  }
});

test("it works in a Vite build", async (t) => {
  write("index.html", '<!doctype html><script type="module" src="main.js"></script><output></output>');
  write("main.js", program("", 'document.querySelector("output").append'));
  await build({ root: app, logLevel: "error" });
  const site = await serve(join(app, "dist"));
  t.after(() => site.close());
  const browser = await launch();
  t.after(() => browser.close());
  const page = await visit(browser, site.url);
  assert.equal(await page.locator("output:not(:empty)").textContent(), "I never eat meat");
});
