// The page inside the binary, behind its token. tests/js/page-served.test.js tours the page itself.
import assert from "node:assert/strict";
import { after, before, test } from "node:test";

import { launch } from "../js/rig/browser.js";
import { add, edit, exported, goTo, jsonLines, listed, opened, press, problem, ready, search, watchForFaults } from "../js/rig/page-hands.js";
import { hooksGive, pageTells } from "../js/rig/page-hooks.js";
import { texts, until } from "./evidence.js";
import { scratch } from "./product.js";
import { assertProblem, jwt, listening, seconds, serve } from "./serving.js";

let browser, faults;
before(async () => {
  browser = await launch();
  faults = watchForFaults(browser);
});
after(() => browser?.close());

const tokenOf = ({ link }) => link.hash.replace("#token=", "");

/** Opens a tab, and fails the test if the page asks for a file that the binary lacks. */
async function open(t, url) {
  const page = await browser.newPage();
  t.after(() => page.close());
  page.on("response", (response) => response.status() === 404 && faults.push(response.url()));
  await page.goto(url);
  return page;
}

test("the link that `ui` prints shows the local store, and writes to it", async (t) => {
  const product = scratch(t);
  product.run("store", "I never eat meat");
  product.run("--namespace", "bob", "store", "I keep a quokka");
  const ui = await listening(product, ["ui"]);
  assert.equal(ui.link.hostname, "127.0.0.1");
  const page = await open(t, ui.link.href);
  await ready(page);
  assert.deepEqual(await listed(page), ["I never eat meat"]);
  await add(page, "I live in Paris");
  assert.deepEqual(texts(product.exported()), ["I never eat meat", "I live in Paris"]);
  assert.deepEqual(faults, []);
});

test("`ui` answers only to the token of this run, from its own origin", async (t) => {
  const product = scratch(t);
  product.run("store", "I keep a quokka");
  const [ui, other] = [await listening(product, ["ui"]), await listening(product, ["ui"])];
  assert.match(tokenOf(ui), /^[0-9a-f]{48}$/);
  const owner = ui.bearing(tokenOf(ui));
  assert.equal((await owner.exported()).length, 1);
  assertProblem(await ui.anonymous.send("/v1/export"), 401, "missing_bearer");
  assertProblem(await ui.bearing(tokenOf(other)).send("/v1/export"), 401, "invalid_token");
  for (const headers of [{ origin: other.origin }, { host: "other.example" }]) {
    assertProblem(await owner.send("/v1/recent", {}, headers), 403, "forbidden");
  }
  for (const path of ["/mcp", "/metrics"]) assertProblem(await owner.send(path), 404, "not_found");

  const { text, headers } = await ui.anonymous.send("/");
  assert.ok(!text.includes(tokenOf(ui)));
  assert.match(headers["content-security-policy"], /default-src 'self'.*frame-ancestors 'none'/);
  const page = await open(t, ui.origin);
  await page.getByLabel("Token", { exact: true }).waitFor();
  assert.doesNotMatch(await page.content(), /quokka/);
  assert.equal(await ui.stop("SIGINT"), 0);
});

test("`serve` offers the page too, and it shows the bearer's own memories", async (t) => {
  const server = await serve(scratch(t));
  await server.as("alice").call("store", { text: "I never eat meat" });
  await server.as("bob").call("store", { text: "I keep a quokka" });
  const page = await open(t, server.origin);
  await page.getByLabel("Token", { exact: true }).fill(jwt({ sub: "alice" }));
  await page.keyboard.press("Enter");
  await ready(page);
  assert.deepEqual(await listed(page), ["I never eat meat"]);
  assert.deepEqual(faults, []);
});

async function give(page, token) {
  await page.getByLabel("Token", { exact: true }).fill(token);
  await page.keyboard.press("Enter");
}

/** Alice has searched, has a memory open, and has pressed Save just as her token ran out. */
async function stranded(t) {
  const server = await serve(scratch(t));
  await server.as("alice").call("store", { text: "I never eat meat" });
  await server.as("bob").call("store", { text: "I keep a quokka" });
  const token = jwt({ sub: "alice", jti: "first" });
  const page = await open(t, `${server.origin}/#token=${token}`);
  await ready(page);
  assert.match(await page.locator("#whose").innerText(), /Memories of alice/);
  await search(page, "meat");
  await page.locator("#results .card").click();
  await opened(page, "meat");
  await page.locator("#add").click();
  await edit(page, { Text: "A draft of Alice" });
  const expired = `Bearer ${jwt({ sub: "alice", exp: seconds() - 9 })}`;
  await page.route("**/v1/*", (route) => {
    const headers = route.request().headers();
    return route.continue({ headers: headers.authorization === `Bearer ${token}` ? { ...headers, authorization: expired } : headers });
  });
  await press(page, "Save");
  assert.match(await problem(page), /has expired/);
  assert.doesNotMatch(await page.locator("body").innerText(), /meat/);
  const stored = async (name) => texts(await server.as(name).exported());
  return { page, stored };
}

test("another user's token clears all of the last user, a waiting save and the tab's history included", async (t) => {
  const { page, stored } = await stranded(t);
  await give(page, jwt({ sub: "bob" }));
  await page.getByText("Memories of bob").waitFor();
  for (let step = 0; step < 2; step += 1) {
    assert.deepEqual(await listed(page), ["I keep a quokka"]);
    assert.doesNotMatch(page.url() + (await page.content()), /meat|alice/i);
    await page.goBack();
    await ready(page);
  }
  assert.deepEqual([await stored("alice"), await stored("bob")], [["I never eat meat"], ["I keep a quokka"]]);

  await press(page, "Sign out");
  await page.getByLabel("Token", { exact: true }).waitFor();
  assert.doesNotMatch(await page.content(), /quokka|bob/);
  assert.equal(await page.evaluate(() => sessionStorage.length), 0);
  assert.deepEqual(faults, []);
});

test("a new token of the same user lets the waiting save go on", async (t) => {
  const { page, stored } = await stranded(t);
  await give(page, "mistyped");
  await page.getByText("That token was not accepted").waitFor();
  await give(page, jwt({ sub: "alice" }));
  await opened(page, "A draft of Alice");
  assert.deepEqual(await stored("alice"), ["I never eat meat", "A draft of Alice"]);
});

test("a pasted link changes the user, and a read-only token is offered no change", async (t) => {
  const server = await serve(scratch(t));
  await server.as("bob").call("store", { text: "I keep a quokka" });
  const page = await open(t, `${server.origin}/#token=${jwt({ sub: "alice" })}`);
  await ready(page);
  await page.goto(`${server.origin}/#token=${jwt({ sub: "bob", read_only: true })}`, { waitUntil: "commit" });
  await page.locator("#whose").getByText("Read only").waitFor();
  await page.locator("#results .card").click();
  await opened(page, "quokka");
  await page.keyboard.press("n");
  assert.equal(await page.getByRole("button", { name: /^(Add|Import|Correct|Pin|Forget)/ }).count(), 0);
  assert.equal(await page.locator("dialog, #results input").count(), 0);
});

test("under `--scope` it tells what the hooks give there, and says that an export is a part", async (t) => {
  const product = scratch(t);
  const rows = [
    { text: "The stand-up is at 10:15", scope: "shop" },
    { text: "Invoices go out by post. ".repeat(78), scope: "shop" },
    { text: "The stand-up is at 9:30", scope: "compiler" },
  ];
  product.run("import", product.write("rows.jsonl", jsonLines(rows)));
  const page = await open(t, (await listening(product, ["--scope", "shop", "ui"])).link.href);
  const given = hooksGive(product, "shop", "When is our stand-up?");
  assert.match(given[1], /10:15/);
  assert.deepEqual(await pageTells(page, "shop", "When is our stand-up?"), given);

  await goTo(page);
  assert.doesNotMatch(await page.locator("#overview").innerText(), /compiler/);
  await press(page, "Export");
  assert.match(await page.locator("dialog").innerText(), /shop.*no other project/);
  assert.match((await exported(page, "Export this part")).name, /^memorandum-part-/);
  assert.deepEqual(faults, []);
});

test("it shows how sync is going, and the review reverses what a sync decided", async (t) => {
  const product = scratch(t);
  product.env.XDG_DATA_HOME = product.path("data");
  const other = product.path("other.db");
  product.run("store", "I live in Lyon", "--key", "home");
  product.run("--store", other, "store", "I live in Rome", "--key", "home");
  product.run("sync", other, "--remember");
  const page = await open(t, (await listening(product, ["ui"])).link.href);
  await page.getByRole("link", { name: "Status" }).click();
  await page.locator("#status .panel", { hasText: /other\.db.*Last synced\w+ \d/ }).waitFor();
  assert.match(await page.locator("#status").innerText(), /store\.db[^]*MiniLM/);

  await page.getByRole("link", { name: "Review" }).click();
  await page.getByText("These met in a sync").waitFor();
  await press(page.getByRole("group", { name: "Older" }), "This one is right");
  await page.getByText("Nothing to review").waitFor();
  assert.deepEqual(texts(product.exported().filter(({ status }) => status === "current")), ["I live in Lyon"]);

  product.write("other.db", "no longer a store");
  await until("a sync has failed", () => product.attempt(["sync"]) && product.json("health").sync[0].error);
  await goTo(page);
  await page.reload();
  await page.getByRole("link", { name: "See why" }).click();
  await page.locator("#status").getByText("It failed.").waitFor();
  assert.deepEqual(faults, []);
});
