// The page as `memorandum ui` serves it.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { caller, listening } from "../e2e/serving.js";
import { openOurs } from "./hosts/ours.js";
import { launch, visit } from "./rig/browser.js";
import { goTo, listed, press, ready, told, watchForFaults } from "./rig/page-hands.js";
import { tour } from "./rig/page-tour.js";
import { built, scratch } from "./rig/paths.js";

const file = join(scratch(), "memories.db");
let server, link, browser, page, faults;

before(async () => {
  server = await listening({ start: (words) => spawn(built("dist/memorandum"), ["--store", file, ...words]) }, ["ui"]);
  ({ link } = server);
  browser = await launch();
  faults = watchForFaults(browser);
  page = await visit(browser, link.href);
  await ready(page);
});
after(async () => {
  await browser?.close();
  await server?.stop("SIGKILL");
});

test("the token leaves the address bar", () => {
  assert.equal(page.url(), `${link.origin}/`);
});

tour(() => page);

test("a tab without the token asks for it, and again after a wrong one", async () => {
  const other = await visit(browser, link.origin);
  const give = async (token) => {
    await other.getByLabel("Token", { exact: true }).fill(token);
    await other.keyboard.press("Enter");
  };
  await give("wrong");
  await other.getByText("That token was not accepted").waitFor();
  await give(link.hash.replace("#token=", ""));
  await ready(other);
  assert.equal((await listed(other)).length > 0, true);
  await other.close();
});

test("a long memory from another process is shown whole", async () => {
  const text = `${"A long story about sailing. ".repeat(700)}The end.`;
  await openOurs(file).store({ text });
  await page.goto(link.origin);
  await page.locator("#results button").first().click();
  assert.equal(await page.locator("#detail .whole").textContent(), text);
  await page.keyboard.press("Escape");
});

test("a memory is pinned and unpinned from its detail", async () => {
  const { call } = caller(link.origin, link.hash.replace("#token=", ""));
  const { id } = (await call("store", { text: "Answer in British English" })).memory;
  await page.goto(link.origin);
  await page.locator("#results button").first().click();
  const button = (name) => page.locator("#detail").getByRole("button", { name, exact: true });
  for (const [now, next, pinned] of [["Pin", "Unpin", true], ["Unpin", "Pin", undefined]]) {
    await button(now).click();
    await button(next).waitFor();
    assert.equal((await call("get", { id })).memory.pinned, pinned);
  }
  await page.keyboard.press("Escape");
});

test("forgetting a memory's other versions spares one that the dialog did not count", async () => {
  const { call } = caller(link.origin, link.hash.replace("#token=", ""));
  const store = async (request) => (await call("store", request)).memory.id;
  const [first, bystander] = [await store({ text: "zebra origin" }), await store({ text: "bystander" })];
  let last = await store({ text: "merged", supersedes: [first, bystander] });
  for (let n = 0; n < 120; n++) last = (await call("correct", { id: last, text: `version ${n}` })).memory.id;
  const history = await call("get", { id: first });
  assert.ok(history.omitted > 0);

  await goTo(page, { memory: first });
  await press(page, "Forget");
  await page.getByLabel("Also forget its 121 other versions").check();
  await press(page.locator("dialog"), "Forget");
  await told(page, "Forgot 122 memories");
  assert.equal((await call("get", { id: bystander })).memory.text, "bystander");
});

test("lines that differ only in the space around them, or share an identity, are two memories, even in two batches", async () => {
  const dated = (year) => JSON.stringify({ text: "dated", recorded_at: `${year}-01-01`, identity: { text: "dated" } });
  const file = `{"text":"twin"}\n${dated(2020)}${"\n".repeat(250)}{"text":"twin"} \n${dated(2021)}`;
  const result = await page.evaluate(async (file) => (await (await import("/backend.js")).connect({})).import(file), file);
  assert.equal(result.imported, 4);
});

test("a server that has stopped is explained", async () => {
  await server.stop();
  await page.getByRole("searchbox").fill("meat");
  await listed(page);
  assert.match(await page.locator("#empty").innerText(), /Is memorandum still running/);
});

test("nothing threw, and nothing broke the content security policy", () => {
  assert.deepEqual(faults, []);
});
