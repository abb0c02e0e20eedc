// Tending a month of memories, whichever back end the page has. The browser is in Los Angeles.
import assert from "node:assert/strict";
import { test } from "node:test";
import { scratch } from "../../e2e/product.js";
import * as hands from "./page-hands.js";
import { hooksGive, pageTells } from "./page-hooks.js";

const { add, confirmImport, edit, exported, goTo, importFile, JARGON, jsonLines, listed, MARKUP, offerFile } = hands;
const { opened, openMemory, press, problem, ready, save, search, settled, tabTo, tick, told } = hands;

export const ZONE = { timezoneId: "America/Los_Angeles" };

const old = (day) => ({ recorded_at: `2024-03-${day}T20:00:00Z` });
const turn = (text, at) => ({
  text,
  speaker: at % 2 ? "assistant" : "user",
  thread: "talk",
  scope: "shop",
  stored_by: { client: "codex" },
  recorded_at: `2024-03-20T18:${String(at).padStart(2, "0")}:00Z`,
  id: `00000000-0000-4000-8000-${String(at).padStart(12, "0")}`,
  status: "current",
});
const TURNS = ["Why are the invoices late?", "The cron job was disabled. It runs again.", MARKUP];
TURNS.push(...Array.from({ length: 17 }, (_, at) => `Step ${at} of the clean-up`), `${"A long report. ".repeat(700)}The end.`);

const MONTH = [
  { text: "Run the tests with npm test", key: "test command", scope: "shop", tags: ["health"], ...old("01") },
  { text: "Run the tests with cargo test", key: "test command", scope: "compiler", ...old("02") },
  { text: "The stand-up is at 9:30", scope: "shop", ...old("03") },
  { text: "The stand-up is at 10:15", scope: "shop", ...old("04") },
  { text: "The parser is written by hand", scope: "compiler", source: "AGENTS.md", ...old("05") },
  { text: "The parser is written entirely by hand", scope: "compiler", ...old("06") },
  { text: "We host on Heroku", key: "hosting", scope: "shop", ...old("07") },
  { text: "We moved to our own rack", key: "hosting", scope: "shop", ...old("08") },
  { text: "The office opens in 2099", valid_from: "2099-01-01", ...old("09") },
  { text: "Ask codex about <lifetimes>", scope: "compiler", tags: ["Paris, Texas"], ...old("10") },
  { ...turn("Answer in British English", 59), speaker: undefined, thread: undefined, scope: undefined, pinned: true, ...old("11") },
  `{"text":"I lived in Olso","valid_from":"2020-01-05T10:30:00Z","valid_to":"2021-06-01T10:30:00Z","source":"diary","thread":"homes","metadata":{"order":98765432109876543210},"recorded_at":"2024-03-12T20:00:00Z"}`,
  ...TURNS.map(turn),
];

const detail = (page) => page.locator("#detail").innerText();

/** Each step starts from the store that the one before it left, and the first from an empty one. */
export function month(current) {
  test("a preview stores nothing, and a file that has nothing to import says why", async () => {
    const page = current();
    assert.match(await offerFile(page, "month.jsonl", jsonLines(MONTH)), /Read as JSON Lines: 33 new/);
    await press(page, "Cancel");
    assert.deepEqual((await exported(page)).rows, []);
    assert.match((await importFile(page, "empty.md", "\n")).preview, /nothing to import\.\s+It has no memories in it/);
    assert.match((await importFile(page, "sums.csv", "a,b\n1,2")).preview, /no column named “text”/);
    assert.match((await importFile(page, "old.db", "SQLite format 3\0")).preview, /nothing to import[^]*memorandum import/);
    assert.match((await importFile(page, "month.jsonl", jsonLines(MONTH))).outcome, /^Imported 33 memories/);
  });

  test("projects have counts, and Back and reload keep the view", async () => {
    const page = current();
    const projects = page.locator("#overview .groups a");
    assert.deepEqual(await projects.allTextContents(), ["All30", "No project1", "compiler4", "shop25"]);
    await projects.filter({ hasText: "compiler" }).click();
    await page.locator("#overview [aria-current]", { hasText: "compiler" }).waitFor();
    assert.equal((await listed(page)).length, 4);
    await page.getByRole("searchbox").pressSequentially("cargo");
    await listed(page);
    await page.locator("#results").getByText("cargo test").click();
    await opened(page, "cargo test");
    await page.reload();
    await opened(page, "cargo test");
    assert.equal(await page.getByRole("searchbox").inputValue(), "cargo");
    await page.goBack();
    await page.locator("#detail").waitFor({ state: "hidden" });
    await page.goBack();
    assert.deepEqual([await page.getByRole("searchbox").inputValue(), (await listed(page)).length], ["", 4]);
  });

  test("the list narrows by project, kind, status, period, client, source and tag", async () => {
    const page = current();
    await goTo(page);
    await add(page, "The invoices are sent on Fridays");
    for (const [values, expected] of [
      [{ project: " ", status: "current" }, ["The invoices are sent on Fridays", "Answer in British English"]],
      [{ status: "superseded" }, ["We host on Heroku"]],
      [{ status: "superseded", query: "where do we host?" }, ["We host on Heroku"]],
      [{ status: "expired" }, ["I lived in Olso"]],
      [{ status: "not_yet_valid" }, ["The office opens in 2099"]],
      [{ status: "pinned" }, ["Answer in British English"]],
      [{ period: "30d" }, ["The invoices are sent on Fridays"]],
      [{ period: "30d", query: "invoices" }, ["The invoices are sent on Fridays"]],
      [{ kind: "conversations", query: "invoices", exact: "1" }, ["Why are the invoices late?"]],
      [{ kind: "facts", from: "codex" }, ["Answer in British English"]],
      [{ from: "AGENTS.md" }, ["The parser is written by hand"]],
      [{ query: "#health" }, ["Run the tests with npm test"]],
      [{ query: "#cargo", exact: "1" }, ["Run the tests with cargo test"]],
      [{ tags: '"Paris, Texas"' }, ["Ask codex about <lifetimes>"]],
    ]) {
      await goTo(page, values);
      assert.deepEqual(await listed(page), expected, JSON.stringify(values));
    }
  });

  test("on a phone, Back leads from a memory to the list, and the owner stays in sight", async () => {
    const page = current();
    await page.setViewportSize({ width: 360, height: 700 });
    await openMemory(page, "We host on Heroku");
    assert.deepEqual([await page.getByRole("searchbox").isVisible(), await page.locator("#whose").isVisible()], [false, true]);
    await page.goBack();
    await page.getByRole("searchbox").waitFor();
    await page.setViewportSize({ width: 1280, height: 720 });
  });

  test("a conversation reads in order and whole, and a turn is kept as a fact", async () => {
    const page = current();
    await openMemory(page, TURNS[1]);
    await page.getByRole("link", { name: "Read the conversation" }).click();
    await press(page, "Show later");
    await page.locator(".turn", { hasText: "The end." }).waitFor();
    assert.deepEqual(await page.locator(".turn .text").allTextContents(), TURNS);
    assert.deepEqual((await page.locator(".turn strong").allTextContents()).slice(0, 2), ["You", "Assistant"]);
    await press(page.locator(".turn[aria-current]"), "Keep as a fact");
    await edit(page, { Text: "A disabled cron job once made the invoices late" });
    await save(page);
    const [fact] = (await exported(page)).named("A disabled cron job once made the invoices late");
    assert.deepEqual([fact.speaker, fact.scope, fact.source], [undefined, "shop", "conversation talk"]);
  });

  test("the review shows a pair side by side, and the keyboard settles it", async () => {
    const page = current();
    await goTo(page, { view: "review" });
    const pair = (text) => page.locator("#pairs > li", { hasText: text });
    const [left, right] = await Promise.all([0, 1].map((side) => pair("stand-up").locator(".rival").nth(side).boundingBox()));
    assert.ok(left.y === right.y && left.x < right.x);
    await pair("stand-up").getByRole("group", { name: "Newer" }).getByRole("button", { name: "This one is right" }).press("Enter");
    await pair("stand-up").waitFor({ state: "detached" });
    assert.equal(await page.locator("#pairs > li:focus").count(), 1);
    await press(pair("written by hand"), "Both are right");
    await told(page, "Kept both");
    await page.reload();
    await ready(page);
    await settled(page);
    assert.equal(await pair(/stand-up|written by hand/).count(), 0);
    const { named } = await exported(page);
    const statuses = ["The stand-up is at 9:30", "The stand-up is at 10:15", "The parser is written by hand"].map((text) => named(text)[0].status);
    assert.deepEqual(statuses, ["superseded", "current", "current"]);
  });

  test("the keyboard alone narrows to a project, tags two memories, and reaches the other views", async () => {
    const page = current();
    const keys = async (...names) => {
      for (const name of names) await page.keyboard.press(name);
      await settled(page);
    };
    await goTo(page);
    await keys("/", "Tab", "c");
    assert.equal((await listed(page)).length, 4);
    await tabTo(page, "Clear");
    await keys("Tab", "Tab", "Space", "ArrowDown", "x", "/");
    await tabTo(page, "Tag");
    await keys("Enter");
    await page.keyboard.type("rust\n");
    await told(page, "Changed the tags of 2 memories");
    await tabTo(page, "Status", "Shift+Tab");
    await keys("Enter");
    await page.locator("#status").waitFor();
    assert.equal((await exported(page)).rows.filter(({ tags }) => tags?.includes("rust")).length, 2);
  });

  test("several memories are tagged, pinned, moved with their history, and forgotten", async () => {
    const page = current();
    const chosen = ["We moved to our own rack", "Run the tests with npm test"];
    async function choose(action) {
      await goTo(page, { kind: "facts" });
      for (const text of chosen) await tick(page, text);
      await press(page.locator("#bulk"), action);
    }
    await choose("Tag");
    await page.getByLabel("Add tags").fill('ops, "a, b"');
    await page.getByLabel("Remove tags").fill("health");
    await save(page);
    await choose("Pin");
    await told(page, "Pinned 2 memories");
    await choose("Move");
    await page.locator("dialog").getByLabel("Project").fill("compiler");
    await press(page.locator("dialog"), "Move");
    assert.match(await problem(page), /^1 done, and 1 not.\n“Run the tests with npm test”: Another memory in that project has the same key/);
    await press(page, "Cancel");
    const { named } = await exported(page);
    const states = [...chosen, "We host on Heroku"].map((text) => named(text).map(({ scope, tags, pinned }) => [scope, tags, pinned])[0]);
    assert.deepEqual(states, [["compiler", ["ops", "a, b"], true], ["shop", ["ops", "a, b"], true], ["compiler", undefined, undefined]]);

    await choose("Forget");
    await page.getByLabel("Also forget their other versions").check();
    await press(page.locator("dialog"), "Forget");
    await told(page, "Forgot 3 memories");
    assert.doesNotMatch((await exported(page)).text, /Heroku|own rack|npm test/);
  });

  test("mending a typo keeps the dates, source, thread and metadata of what is no longer true", async () => {
    const page = current();
    await openMemory(page, "I lived in Olso");
    assert.match(await detail(page), /98765432109876543210/);
    await press(page, "Correct");
    assert.equal(await page.getByLabel("No longer true from").inputValue(), "2021-06-01");
    await edit(page, { Text: "I lived in Oslo" });
    await save(page);
    const kept = ({ valid_from, valid_to, source, thread, metadata }) => ({ valid_from, valid_to, source, thread, metadata });
    const { named } = await exported(page);
    assert.deepEqual(kept(named("I lived in Oslo")[0]), kept(named("I lived in Olso")[0]));
    assert.equal(named("I lived in Oslo")[0].status, "expired");

    await opened(page, "Oslo");
    await press(page, "Correct");
    await edit(page, { "No longer true from": "" });
    await save(page);
    const after = await exported(page);
    assert.deepEqual(kept(after.named("I lived in Oslo")[1]), { ...kept(named("I lived in Oslo")[0]), valid_to: undefined });
    assert.equal(after.text.match(/98765432109876543210/g).length, 3);
  });

  test("a version whose correction was forgotten is restored as a new one, with its tag whole", async () => {
    const page = current();
    await openMemory(page, "Ask codex about <lifetimes>");
    await press(page, "Correct");
    await edit(page, { Text: "A wrong correction", Tags: `${await page.locator("#editor [name=tags]").inputValue()}, more` });
    await save(page);
    await opened(page, "A wrong correction");
    assert.deepEqual(await page.locator("#detail .chips .chip").allTextContents(), ["Paris, Texas", "rust", "more"]);
    await press(page, "Forget");
    await press(page.locator("dialog"), "Forget");
    await told(page, "Forgot 1 memory");
    await openMemory(page, "Ask codex about <lifetimes>");
    assert.match(await detail(page), /replaced this one has been forgotten/);
    await press(page, "Restore");
    await press(page.locator("dialog"), "Restore");
    await told(page, "Restored");
    assert.deepEqual((await exported(page)).named("Ask codex about <lifetimes>").map(({ status }) => status), ["superseded", "current"]);
  });

  test("days are the reader's, and a memory shows its status as of the chosen one", async () => {
    const page = current();
    await openMemory(page, "The parser is written by hand");
    await press(page, "Correct");
    await edit(page, { "True from": "2025-02-01", "No longer true from": "2025-01-10" });
    await press(page, "Save");
    assert.equal(await problem(page), "“No longer true from” must be a later day than “True from”.");
    await edit(page, { "True from": "", "No longer true from": "2098-01-10" });
    await save(page);
    for (const [as_of, status] of [["2098-01-09", "Current"], ["2098-01-10", "No longer true"]]) {
      await openMemory(page, "The parser is written by hand", { as_of });
      assert.equal(await page.locator("#detail header .badge").innerText(), status);
    }
    await openMemory(page, "The stand-up is at 9:30", { as_of: "2024-03-10" });
    assert.equal(await page.locator("#detail header .badge").innerText(), "Current");
  });

  test("a key that another memory holds is taken only when that is asked for", async () => {
    const page = current();
    await openMemory(page, "The parser is written entirely by hand");
    await press(page, "Correct");
    await edit(page, { Text: "Run the tests with nextest", Key: "test command" });
    await press(page, "Save");
    assert.equal(await problem(page), "Another memory has this key: “Run the tests with cargo test”");
    await page.getByLabel("Replace that memory").check();
    await save(page);
    assert.equal((await exported(page)).named("Run the tests with cargo test")[0].status, "superseded");

    await page.locator("#add").click();
    await edit(page, { Text: "Skip the tests this year", Key: "test command", Project: "compiler", "No longer true from": "2098-01-01" });
    await press(page, "Save");
    assert.match(await problem(page), /has this key: “Run the tests with nextest”/);
    await edit(page, { Text: "The password is Zq3vK8mN2xR7", Key: "" });
    await press(page, "Save");
    await page.getByLabel("Store it anyway").waitFor();
    assert.doesNotMatch(await problem(page), JARGON);
    await press(page, "Cancel");
  });

  test("forgetting the 29th card leaves the reader at that place", async () => {
    const page = current();
    await goTo(page);
    const before = await listed(page);
    await page.locator("#results .card").nth(28).focus();
    await page.keyboard.press("Delete");
    await page.locator("#forget [type=submit]").press("Enter");
    await told(page, "Forgot 1 memory");
    assert.equal((await listed(page))[28], before[29]);
    assert.equal(await page.locator(":focus .text").textContent(), before[29]);
    assert.ok((await page.evaluate(() => scrollY)) > 1000);
  });

  test("a sheet and notes are imported into the project that is open", async () => {
    const page = current();
    await goTo(page, { project: "garden" });
    assert.match((await importFile(page, "facts.csv", 'content;tags\nLikes figs;"food, fruit"\n')).preview, /Read as CSV: 1 new/);
    assert.match((await importFile(page, "notes.md", "# Roses\n\n- Prune in March\n")).outcome, /^Imported 1 memory/);
    assert.deepEqual(await listed(page), ["Roses: Prune in March", "Likes figs"]);
    assert.deepEqual(await search(page, "#fruit"), ["Likes figs"]);
  });

  test("a row gets the id that the command line gives it", async (t) => {
    const [page, product] = [current(), scratch(t)];
    const mem0 = ["ann", "bob"].map((user_id, at) => ({ id: `3fa85f64-5717-4562-b3fc-00000000000${at}`, memory: `Mows on day ${at}`, user_id }));
    const sheet = `text,created_at\n${["2024-03-01", "2024-03-02"].map((day) => `Watered the lawn,${day}\n`).join("")}`;
    const files = { "lawn.md": "---\ncreated: 2024-03-15\n---\n- Rake it #autumn\n- Rake it #autumn\n", "lawn.csv": sheet };
    await goTo(page, { project: "lawn" });
    for (const [name, content] of Object.entries(files)) {
      product.run("--scope", "lawn", "import", product.write(name, content));
      await importFile(page, name, content);
    }
    product.run("--scope", "lawn", "import", "--owner", "bob", product.write("mem0.json", JSON.stringify({ results: mem0 })));
    await offerFile(page, "mem0.json", JSON.stringify({ results: mem0 }));
    await page.getByLabel("Whose memories to take").selectOption("bob");
    await page.locator("#importing .sample", { hasText: "day 1" }).waitFor();
    await confirmImport(page);
    const ids = (rows) => rows.filter(({ scope }) => scope === "lawn").map(({ id, text }) => `${id} ${text}`).sort();
    assert.equal(ids(product.exported()).length, 5);
    assert.deepEqual(ids((await exported(page)).rows), ids(product.exported()));
  });

  test("it tells exactly what the hooks give in the project that is picked, and why", async (t) => {
    const [page, product, prompt] = [current(), scratch(t), "When is our stand-up?"];
    // With these, the stand-up no longer fits in at the start.
    const newer = Array.from({ length: 20 }, (_, n) => `Invoice ${n} went out by registered post to the customer, from warehouse ${n} by the river`);
    const rows = [...newer.map((text) => ({ text })), { text: 'Say <b> &lt; "so"\n\u202e\u007f', key: "<k>" }];
    await goTo(page, { project: "shop" });
    await importFile(page, "newer.jsonl", jsonLines(rows));
    product.run("import", product.write("all.jsonl", (await exported(page)).text));
    const given = hooksGive(product, "shop", prompt);
    assert.match(given[0], /pinned[^]*Say[^]*last conversation/);
    assert.match(given[1], /10:15/);
    assert.deepEqual(await pageTells(page, "shop", prompt), given);
    assert.match(await page.locator("#told-prompt .why").first().innerText(), /close in meaning/);
    assert.doesNotMatch(await page.locator("#told").innerText(), /nextest|Prune/);
  });

  test("a whole conversation is forgotten, and the fact that was kept from it stays", async () => {
    const page = current();
    await goTo(page, { view: "conversation", turn: turn("", 1).id });
    await press(page, "Forget the conversation");
    await press(page.locator("dialog"), "Forget");
    await told(page, /Forgot \d+ messages/);
    const { rows, text } = await exported(page);
    assert.deepEqual(rows.filter(({ speaker }) => speaker), []);
    assert.match(text, /once made the invoices late/);
  });
}
