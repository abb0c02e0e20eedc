// The page inside the binary, behind its token. tests/js/page-served.test.js tours the page itself.
import assert from "node:assert/strict";
import { after, before, test } from "node:test";

import { launch } from "../js/rig/browser.js";
import { add, listed, ready, watchForFaults } from "../js/rig/page-tour.js";
import { texts } from "./evidence.js";
import { scratch } from "./product.js";
import { assertProblem, jwt, listening, serve } from "./serving.js";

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
