// The page as static files, with its memories in the browser.
import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { launch, visit } from "./rig/browser.js";
import { add, assertUsable, goTo, listed, press, ready, watchForFaults } from "./rig/page-hands.js";
import { tour } from "./rig/page-tour.js";
import { built } from "./rig/paths.js";
import { serve } from "./rig/server.js";

const MIB = 1024 * 1024;
const folder = built("dist/site");
let site, intact, browser, page, faults;
before(async () => {
  site = await serve(folder);
  intact = { tamper: site.tamper, send: site.send };
  browser = await launch();
  faults = watchForFaults(browser);
});
after(async () => {
  site?.close();
  await browser?.close();
});

async function failure() {
  await page.getByText("Could not open your memories").waitFor();
  Object.assign(site, intact);
  return page.locator("#starting-note").innerText();
}

test("a script that does not arrive is explained", async () => {
  site.send = (path, body, response) => (path === "/finder.js" ? response.destroy() : response.end(body));
  page = await visit(browser, site.url);
  assert.match(await failure(), /part of the page did not arrive/);
});

test("a failed download is explained", async () => {
  site.tamper = (path, body) => (path.endsWith(".wasm") ? "" : body);
  await press(page, "Try again");
  await page.getByText("Could not download").waitFor();
  await failure();
});

test("a download that stalls is given up, and goes on from where it was, even after a reload", async () => {
  let connections = 0;
  site.send = (path, body, response) => {
    if (body.length < 10 * MIB) return response.end(body);
    return (connections += 1) === 1 ? response.write(body.subarray(0, 9 * MIB)) : response.destroy();
  };
  await Promise.all([page.waitForEvent("load"), press(page, "Try again")]);
  assert.match(await failure(), /Could not download/);
  assert.equal(site.ranges[0], 9 * MIB);
  await press(page, "Try again");
  await ready(page);
  assert.equal(site.ranges.at(-1), 8 * MIB);
});

tour(() => page);

test("a second tab's memory appears in the first, with no request", async () => {
  const second = await visit(browser, site.url);
  await ready(second);
  site.requests.length = 0;
  await add(second, "Written in the second tab");
  await page.locator("#results").getByText("Written in the second tab").waitFor();
  assert.equal((await listed(page))[0], "Written in the second tab");
  // The browser looks for a new release by itself, some time after a page loads.
  assert.deepEqual(site.requests.filter((path) => path !== "/service-worker.js"), []);
  await second.close();
});

test("it warns until the browser agrees to keep its storage", async () => {
  await page.getByText("may delete your memories").waitFor();
  await page.getByRole("link", { name: "Why?" }).click();
  await page.getByText("Safari does after seven days").waitFor();
  await assertUsable(page, "the status");
  await page.addInitScript(() => {
    let isKept = false;
    Object.assign(navigator.storage, { persist: async () => (isKept = true), persisted: async () => isKept });
  });
  await page.reload();
  await page.getByText("has agreed to keep").waitFor();
  await goTo(page);
  assert.equal(await page.locator("#eviction").isVisible(), false);
});

test("a cached model that was cut short is fetched again", async () => {
  await page.evaluate(async () => {
    const cache = await caches.open("memorandum-component");
    for (const key of await cache.keys()) await cache.put(key, new Response((await (await cache.match(key)).blob()).slice(0, -9)));
  });
  await page.reload();
  await ready(page);
});

test("a damaged store is explained, can be saved, and makes way for a new one", async () => {
  await page.evaluate(() =>
    navigator.locks.request("memorandum/default.store", async () => {
      const folder = await (await navigator.storage.getDirectory()).getDirectoryHandle("memorandum");
      const file = await (await folder.getFileHandle("default.store")).createWritable({ keepExistingData: true });
      await file.write("x".repeat(8192));
      await file.close();
    }),
  );
  await page.goto(site.url);
  assert.match(await page.locator("#warning:visible").innerText(), /is damaged/);
  await page.getByRole("link", { name: "See what you can do" }).click();
  await press(page, "Start afresh");
  const [download] = await Promise.all([page.waitForEvent("download"), press(page, "Save a copy of the damaged file first")]);
  assert.ok(readFileSync(await download.path()).includes("I never eat meat"));
  await press(page, "Erase everything");
  await page.getByText("No memories yet").waitFor();
  assert.equal(await page.locator("#warning").isVisible(), false);
});

test("nothing that a browser loads names a module of Node, which bundlers would trip over", () => {
  const scripts = readdirSync(folder, { recursive: true }).filter((name) => name.endsWith(".js"));
  assert.deepEqual(scripts.filter((name) => /["']node:/.test(readFileSync(join(folder, name), "utf8"))), []);
});

test("nothing threw, and nothing broke the content security policy", () => {
  assert.deepEqual(faults, []);
});
