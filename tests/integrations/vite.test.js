// The packed npm package in a Vite project, with the manual's configuration and no other.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { before, test } from "node:test";

import { launch, visit } from "../js/rig/browser.js";
import { installed, root, scratch } from "../js/rig/paths.js";
import { serve } from "../js/rig/server.js";
import { example } from "./manual.js";

const app = scratch();
const FILES = {
  "package.json": '{ "private": true, "type": "module" }',
  "vite.config.js": example("Vite"),
  "index.html": '<!doctype html><script type="module" src="main.js"></script><output></output>',
  "main.js": `
    import { open } from "memorandum";
    async function main() {
      const memory = await open();
      await memory.store({ text: "I never eat meat" });
      return (await memory.recall({ query: "dietary restrictions" })).results[0].text;
    }
    main().catch(String).then((text) => document.querySelector("output").append(text));`,
};

before(() => {
  for (const [name, text] of Object.entries(FILES)) writeFileSync(join(app, name), text);
  const npm = (...words) => execFileSync("npm", words, { cwd: app, encoding: "utf8" }).trim();
  npm("install", "--offline", "--no-audit", npm("pack", "--silent", join(root, "host/js")));
});

async function assertRecalls(t, url) {
  const browser = await launch();
  t.after(() => browser.close());
  const page = await visit(browser, url);
  assert.equal(await page.locator("output:not(:empty)").textContent(), "I never eat meat");
}

for (const vite of [await import(installed("integrations", "vite/dist/node/index.js")), await import("vite")]) {
  const options = { root: app, logLevel: "error" };

  test(`Vite ${vite.version}, in dev`, async (t) => {
    const server = await vite.createServer({ ...options, server: { host: "127.0.0.1", port: 0 } });
    t.after(() => server.close());
    await server.listen();
    await assertRecalls(t, server.resolvedUrls.local[0]);
  });

  test(`Vite ${vite.version}, in a build`, async (t) => {
    await vite.build(options);
    const site = await serve(join(app, "dist"));
    t.after(() => site.close());
    await assertRecalls(t, site.url);
  });
}
