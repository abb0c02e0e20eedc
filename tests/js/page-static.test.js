import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import { launch, visit } from "./rig/browser.js";
import { add, listed, ready, tour, watchForFaults } from "./rig/page-tour.js";
import { built } from "./rig/paths.js";
import { serve } from "./rig/server.js";

let site, browser, page, faults;
before(async () => {
  site = await serve(built("dist/site"));
  browser = await launch();
  faults = watchForFaults(browser);
});
after(async () => {
  site?.close();
  await browser?.close();
});

test("a failed download is explained, and can be tried again", async () => {
  const intact = site.tamper;
  site.tamper = (path, body) => (path.endsWith(".wasm") ? "" : body);
  page = await visit(browser, site.url);
  await page.getByText("Could not open your memories").waitFor();
  assert.match(await page.locator("#starting-note").innerText(), /Could not download/);
  site.tamper = intact;
  await page.getByRole("button", { name: "Try again" }).click();
  await ready(page);
});

tour(() => page);

test("a second tab's memory appears in the first, with no request", async () => {
  const second = await visit(browser, site.url);
  await ready(second);
  site.requests.length = 0;
  await add(second, "Written in the second tab");
  await page.locator("#results").getByText("Written in the second tab").waitFor();
  assert.equal((await listed(page))[0], "Written in the second tab");
  assert.deepEqual(site.requests, []);
});

test("nothing threw, and nothing broke the content security policy", () => {
  assert.deepEqual(faults, []);
});
