import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { after, before, describe, test } from "node:test";
import { launch, visit } from "./rig/browser.js";
import { holds, root, scratch } from "./rig/paths.js";
import { serve } from "./rig/server.js";
import { expected, play } from "./rig/storage-steps.js";

const { rules } = JSON.parse(readFileSync(join(root, "tests/storage-suite.json"), "utf8"));

describe("the files component", () => {
  for (const { name, steps } of rules) {
    test(name, async () => {
      const { folderStorage } = await import("../../host/js/src/node/folder-storage.js");
      const folder = scratch();
      const connect = async () => {
        const { storage } = await folderStorage(folder);
        return (action) => action(storage);
      };
      assert.deepEqual(await play(steps, { connect, search: (text) => holds(folder, text) }), steps.map(expected));
    });
  }
});

describe("Chromium's private file system", () => {
  let site, browser, page;
  before(async () => {
    site = await serve(root);
    browser = await launch();
    page = await visit(browser, `${site.url}/blank.html`);
  });
  after(async () => {
    site.close();
    await browser?.close();
  });

  for (const { name, steps } of rules) {
    test(name, async () => {
      const observed = await page.evaluate((steps) => {
        const worker = new Worker("/tests/js/rig/storage-worker.js", { type: "module" });
        worker.postMessage(steps);
        return new Promise((resolve, reject) => {
          worker.onmessage = ({ data }) => resolve(data);
          worker.onerror = () => reject(new Error("the worker failed"));
        }).finally(() => worker.terminate());
      }, steps);
      assert.deepEqual(observed, steps.map(expected));
    });
  }
});
