// The static site, once a browser has kept it.
import assert from "node:assert/strict";
import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { listRelease } from "../../host/js/scripts/offline.js";
import { launch, visit } from "./rig/browser.js";
import { offerFile, watchForFaults } from "./rig/page-hands.js";
import { month, ZONE } from "./rig/page-month.js";
import { built, scratch } from "./rig/paths.js";
import { serve } from "./rig/server.js";

const [root, BELOW] = [scratch(), "notes"];
const folder = join(root, BELOW);
let site, url, browser, page, faults;
before(async () => {
  cpSync(built("dist/site"), folder, { recursive: true });
  site = await serve(root);
  url = `${site.url}/${BELOW}/`;
  browser = await launch(undefined, ZONE);
  faults = watchForFaults(browser);
  page = await visit(browser, `${url}#view=status`);
  await page.getByText("opens and works without a network").waitFor();
});
after(async () => {
  site?.close();
  await browser?.close();
});

test("already on the first visit, a file is read with the network cut", async () => {
  const { send } = site;
  site.send = (_path, _body, response) => response.destroy();
  assert.match(await offerFile(page, "notes.txt", "Water the figs"), /Read as plain text: 1 new/);
  site.send = send;
});

test("a new release replaces the one that was kept, and opens with the server stopped", async () => {
  const index = join(folder, "index.html");
  writeFileSync(index, readFileSync(index, "utf8").replace("<body>", '<body data-release="next">'));
  await listRelease(folder);
  // As if the release had another model, which must be there before the network goes.
  await page.evaluate(() => caches.delete("memorandum-component"));
  await page.evaluate(async () => {
    const replaced = new Promise((resolve) => (navigator.serviceWorker.oncontrollerchange = resolve));
    await (await navigator.serviceWorker.ready).update();
    await replaced;
  });
  site.close();
  await page.close();
  page = await visit(browser, url);
  await page.getByText("No memories yet").waitFor();
  assert.equal(await page.locator("body").getAttribute("data-release"), "next");
});

// All of this is without a network.
month(() => page);

test("nothing threw, and nothing broke the content security policy", () => {
  assert.deepEqual(faults, []);
});
