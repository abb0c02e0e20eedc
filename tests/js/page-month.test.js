// A month of memories on a server, and what other writers, slow answers and limits do to the page.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { embedded } from "../e2e/product.js";
import { jwt, serve } from "../e2e/serving.js";
import { launch, visit } from "./rig/browser.js";
import * as hands from "./rig/page-hands.js";
import { month, ZONE } from "./rig/page-month.js";
import { built, scratch } from "./rig/paths.js";

const { assertUsable, edit, exported, goTo, JARGON, listed, MARKUP, offerFile, openMemory, press, problem, ready, tick, told } = hands;

let server, browser, page, faults, call;

before(async () => {
  const env = { ...process.env, MEMORANDUM_STORE: join(scratch(), "memories.db") };
  server = await serve({ env, start: (words) => spawn(built("dist/memorandum"), words, { env }) });
  ({ call } = server.as("alice"));
  browser = await launch(undefined, ZONE);
  faults = hands.watchForFaults(browser);
  page = await visit(browser, `${server.origin}/#token=${jwt({ sub: "alice" })}`);
  await ready(page);
});
after(async () => {
  await browser?.close();
  await server?.stop("SIGKILL");
});

month(() => page);

/** A captured turn as an export has it. A row of any other shape is imported as a fact. */
const turn = (text, thread) => ({ text, thread, speaker: "user", id: randomUUID(), status: "current", recorded_at: new Date().toISOString() });

/** Holds an operation's calls back, until the function that it gives is called. */
async function hold(operation) {
  let release;
  const held = new Promise((resolve) => (release = resolve));
  await page.route(`**/v1/${operation}`, (route) => held.then(() => route.continue()));
  return () => {
    release();
    return page.unrouteAll({ behavior: "wait" });
  };
}

test("every view and dialog is usable, in dark on a phone and in light on a desk", async () => {
  const said = turn(MARKUP, "markup");
  const rows = [said, { text: `${MARKUP} at nine`, key: "<i>", tags: ["<b>"] }, { text: `${MARKUP} at ten` }];
  await goTo(page);
  await hands.importFile(page, "markup.jsonl", hands.jsonLines(rows));
  for (const [colorScheme, width] of [["dark", 360], ["light", 1280]]) {
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize({ width, height: 720 });
    const check = (what) => assertUsable(page, `${what}, ${colorScheme}`);
    await goTo(page, { project: " " });
    await tick(page, `${MARKUP} at ten`);
    await check("the list");
    await press(page, "Forget");
    await check("forgetting");
    await press(page, "Keep it");
    await openMemory(page, `${MARKUP} at nine`);
    await check("a memory");
    await press(page, "Correct");
    await edit(page, {});
    await check("the editor");
    await press(page, "Cancel");
    for (const view of ["review", "preview", "status", "conversation"]) {
      await goTo(page, { view, project: "garden", prompt: "When do we prune?", turn: said.id });
      await page.locator(`#${view} :is(li, dl)`).first().waitFor();
      await check(view);
    }
    await offerFile(page, "notes.txt", MARKUP);
    await check("an import");
    await press(page, "Cancel");
  }
});

test("a save that is left to finish does not touch the next draft", async () => {
  const release = await hold("store");
  await page.locator("#add").click();
  await edit(page, { Text: "The slow one" });
  await press(page, "Save");
  await press(page, "Finish in the background");
  await page.locator("#add").click();
  await edit(page, { Text: "The next draft" });
  await release();
  await told(page, "Stored: “The slow one”");
  assert.equal(await page.locator("#editor[open] textarea").inputValue(), "The next draft");
  await press(page, "Cancel");
});

test("correcting what another writer has just replaced is explained in plain words", async () => {
  const { id } = (await call("store", { text: "Lunch is at noon" })).memory;
  await openMemory(page, "Lunch is at noon");
  await press(page, "Correct");
  await call("correct", { id, text: "Lunch is at one" });
  await edit(page, { Text: "Lunch is at two" });
  await press(page, "Save");
  assert.match(await problem(page), /replaced in the meantime/);
  assert.doesNotMatch(await problem(page), JARGON);
  await press(page, "Cancel");
});

test("forgetting a history takes the versions that another writer adds, even at the last moment", async () => {
  await openMemory(page, "Lunch is at one");
  await press(page, "Forget");
  const { id } = (await call("recent", { containing: "lunch one" })).results[0];
  await call("correct", { id, text: "Lunch is at three" });
  await page.route("**/v1/forget", async (route) => {
    const { ids, dry_run } = route.request().postDataJSON();
    if (ids.includes(id) && !dry_run) await call("correct", { id, text: "Lunch is at four", force: true });
    await route.continue();
  });
  await page.getByLabel("Also forget").check();
  await press(page.locator("dialog"), "Forget");
  await told(page, "Forgot 4 memories");
  await page.unrouteAll();
  assert.deepEqual((await call("recent", { containing: "lunch" })).results, []);
});

test("a call that is turned away as too many is sent again", async () => {
  const busy = { status: 429, headers: { "retry-after": "0" }, json: { error: "unavailable", message: "too many" } };
  await page.route("**/v1/recent", (route) => route.fulfill(busy), { times: 2 });
  await goTo(page, { query: "slow", exact: "1" });
  assert.deepEqual(await listed(page), ["The slow one"]);
});

test("a limit or a refusal of the server is put in plain words, and the draft is kept", async () => {
  await page.locator("#add").click();
  await edit(page, { Text: "One too many" });
  for (const [status, error, words] of [
    [507, "quota_exceeded", /is full. Forget some/],
    [429, "unavailable", /Try again in 60 seconds/],
    [403, "insufficient_scope", /does not allow that/],
  ]) {
    const reply = { status, headers: { "retry-after": "60" }, json: { error, message: "`the API's words`" } };
    await page.route("**/v1/store", (route) => route.fulfill(reply), { times: 1 });
    await press(page, "Save");
    await page.locator("#editor .error", { hasText: words }).waitFor();
  }
  assert.equal(await page.locator("#editor textarea").inputValue(), "One too many");
  await press(page, "Cancel");
});

test("further models are named, and the memories that wait for one are counted down", async () => {
  const json = { ...(await call("health")), models: ["multilingual"], queued: 1200 };
  await page.route("**/v1/health", (route) => route.fulfill({ json }));
  await goTo(page, { view: "status" });
  assert.match(await page.locator("#status").innerText(), /Further models\s+multilingual[^]*Waiting\s+1,200 memories/);
  await goTo(page);
  assert.match(await page.locator("#waiting:visible").innerText(), /1,200 memories/);
  await page.unrouteAll();
  await page.locator("#waiting").waitFor({ state: "hidden" });
});

test("a double click settles one pair, and not the one that takes its place", async () => {
  for (const text of ["The port is 8080", "The port is 9090", "We deploy on Mondays", "We deploy on Tuesdays"]) await call("store", { text });
  await goTo(page, { view: "review" });
  const pairs = page.locator("#pairs > li");
  const count = await pairs.count();
  await pairs.getByRole("button", { name: "This one is right" }).first().click();
  await told(page, "The other is now in its history");
  assert.equal(await page.locator("#pairs button:hover").innerText(), "This one is right");
  let decisions = 0;
  page.on("request", (request) => (decisions += request.url().endsWith("/supersede")));
  await page.mouse.down({ clickCount: 2 });
  await page.mouse.up({ clickCount: 2 });
  await page.reload();
  await ready(page);
  await hands.settled(page);
  assert.deepEqual([decisions, await pairs.count()], [0, count - 1]);
});

test("a key that is pressed twice while the server is slow opens one form", async () => {
  await openMemory(page, "The port is 8080");
  const release = await hold("get");
  await page.keyboard.type("cc");
  await release();
  await page.locator("#editor").first().waitFor();
  await page.evaluate(() => fetch("/healthz"));
  assert.equal(await page.locator("#editor").count(), 1);
  await press(page, "Cancel");
});

test("a list that waits for a slow server fades, so that it is not taken for the answer", async () => {
  await goTo(page);
  const release = await hold("recall");
  await page.getByRole("searchbox").fill("port");
  await page.waitForFunction(() => window.getComputedStyle(document.querySelector("#results")).opacity === "0.5");
  await release();
  assert.match((await listed(page))[0], /The port/);
});

test("a proxy's page is explained, and the page can try again once it has gone", async () => {
  await page.route("**/v1/*", (route) => route.fulfill({ contentType: "text/html", body: "<h1>Sign in</h1>" }));
  await goTo(page, { view: "status" });
  await goTo(page, { query: "port" });
  for (const part of ["#warning", "#empty"]) assert.match(await page.locator(part).innerText(), /Another page answered/);
  await page.unrouteAll();
  await press(page, "Try again");
  assert.match((await listed(page))[0], /The port/);
  assert.equal(await page.locator("#warning").textContent(), "");
});

test("adding a memory again says which tags that took away", async () => {
  await call("store", { text: "I grow figs", tags: ["Garden", "food"] });
  await hands.add(page, "I grow figs", { Tags: "Orchard" });
  assert.match(await page.locator("#toast").innerText(), /already here. This changed the tags, which were Garden, food/);
});

test("a #tag is found in another case, and one that nothing has finds nothing", async () => {
  assert.deepEqual(await hands.search(page, "#orchard"), ["I grow figs"]);
  assert.deepEqual(await hands.search(page, "#harvest"), []);
});

test("an import's preview does not list a row that it would skip", async () => {
  await offerFile(page, "rows.jsonl", hands.jsonLines([{ text: "Kept" }, { text: "Past its time", expires_at: "2020-01-01" }]));
  assert.deepEqual(await page.locator(".sample li").allTextContents(), ["Kept"]);
  await press(page, "Cancel");
});

test("forgetting a fact says if a conversation still has it", async () => {
  const said = turn("I am allergic to walnuts", "nuts");
  await hands.importFile(page, "nuts.jsonl", hands.jsonLines([said, { text: "Allergic to walnuts" }]));
  // The turn is found by meaning, and the server embeds it in the background.
  await embedded({ json: call });
  await openMemory(page, "Allergic to walnuts");
  await press(page, "Forget");
  await press(page.locator("dialog"), "Forget");
  await told(page, "Forgot 1 memory. A conversation may still say the same");
});

test("an export in the evening has the reader's date", async () => {
  await page.clock.setFixedTime(new Date("2031-01-09T19:00:00-08:00"));
  assert.equal((await exported(page)).name, "memorandum-2031-01-09.jsonl");
});

test("nothing threw, and nothing broke the content security policy", () => {
  assert.deepEqual(faults, []);
});
