// What a person does on the page, whichever back end it has.
import assert from "node:assert/strict";
import { test } from "node:test";
import { add, exported, importFile, jsonLines, listed, MARKUP, opened, press, ready, search } from "./page-hands.js";

/** Each step starts from the store that the one before it left. `current` gives the open page. */
export function tour(current) {
  test("an empty store says how to begin", async () => {
    assert.deepEqual(await listed(current()), []);
    assert.match(await current().locator("#empty").innerText(), /No memories yet/);
  });

  test("a memory is added, survives a reload, and is found by meaning as one types", async () => {
    const page = current();
    await add(page, "I never eat meat", { Tags: "food, health" });
    await add(page, "I live in Paris", { Key: "home city" });
    await page.reload();
    await ready(page);
    assert.deepEqual(await listed(page), ["I live in Paris", "I never eat meat"]);
    await page.getByRole("searchbox").pressSequentially("dietary restrictions");
    assert.equal((await listed(page))[0], "I never eat meat");
    assert.deepEqual(await search(page, "tyre pressure"), []);
    await press(page, "Clear");
  });

  test("the keyboard alone finds a memory and corrects it, and the timeline shows both versions", async () => {
    const page = current();
    await search(page, "home city");
    for (const key of ["ArrowDown", "Enter"]) await page.keyboard.press(key);
    await opened(page, "Paris");
    await page.keyboard.press("c");
    await page.locator("#editor").waitFor();
    await page.keyboard.press("ControlOrMeta+a");
    await page.keyboard.type("I live in Lisbon");
    await page.keyboard.press("Control+Enter");
    await opened(page, "Lisbon");
    assert.deepEqual(await page.locator(".timeline .text").allTextContents(), ["I live in Lisbon", "I live in Paris"]);
    assert.deepEqual(await page.locator(".timeline .badge").allTextContents(), ["Current", "Replaced"]);
    await listed(page);
    await page.keyboard.press("Escape");
    assert.match(await page.locator(":focus").innerText(), /Lisbon/);
    await press(page, "Clear");
  });

  test("editing only the tags makes no new version", async () => {
    const page = current();
    await page.locator("#results").getByText("I never eat meat").click();
    await opened(page, "meat");
    await press(page, "Correct");
    await page.locator("#editor").getByLabel("Tags").fill("food");
    await press(page, "Save");
    await page.locator("#detail .chip", { hasText: "health" }).waitFor({ state: "detached" });
    assert.equal(await page.locator(".timeline li").count(), 1);
  });

  test("markup is shown as text", async () => {
    const page = current();
    await add(page, MARKUP, { Key: "<i>key</i>", Tags: "<b>tag</b>" });
    assert.equal((await listed(page))[0], MARKUP);
    assert.equal(await page.locator("main :is(img, i, b)").count(), 0);
  });

  test("a refusal is explained and keeps what was typed", async () => {
    const page = current();
    await page.locator("#add").click();
    await page.locator("#editor textarea").fill("My card is 4111 1111 1111 1111");
    await press(page, "Save");
    assert.match(await page.locator("#editor .error:visible").innerText(), /card/i);
    await page.getByLabel("Keep card").check();
    await press(page, "Save");
    await opened(page, "4111");
    assert.match(await page.locator("#detail dl").innerText(), /Sensitive/);
  });

  test("an import reports each refusal by line, and keeps identical lines apart", async () => {
    const page = current();
    const rows = Array.from({ length: 210 }, (_, index) => ({ text: index % 205 ? `note ${index}` : "took my pill", category: "log" }));
    rows[3] = rows[207] = { text: " " };
    rows[208] = { text: "I work at Acme", key: "employer", recorded_at: "2020-01-01T12:00Z" };
    rows[209] = { text: "I work at Initech", key: "employer", recorded_at: "2022-01-01T12:00Z" };
    const first = await importFile(page, "memories.jsonl", jsonLines(rows));
    assert.match(first.preview, /208 new, 2 refused[^]*took my pill/);
    assert.match(first.outcome, /^Imported 208 memories\s+2 refused\s+Line 4, refused: The text is empty.\s+Line 208,.*\s+Close$/);
    const again = await importFile(page, "memories.jsonl", jsonLines(rows));
    assert.match(again.preview, /0 new, 208 already here, 2 /);
    assert.equal(again.outcome, undefined);
  });

  test("filters, exact words, the as-of date and paging narrow the list", async () => {
    const page = current();
    const filters = page.getByRole("search");
    assert.equal((await listed(page)).length, 30);
    await press(page, "Show more");
    assert.equal(new Set(await listed(page)).size, 60);

    await filters.getByLabel("Exact words").check();
    assert.deepEqual(await search(page, "pill"), ["took my pill", "took my pill"]);
    assert.deepEqual(await search(page, "live"), ["I live in Lisbon", "I live in Paris"]);
    await filters.getByLabel("Status").selectOption("current");
    assert.deepEqual(await listed(page), ["I live in Lisbon"]);
    await filters.getByText("More filters").click();
    await filters.getByLabel("Category").selectOption("log");
    assert.deepEqual(await listed(page), []);
    await press(page, "Clear");

    await filters.getByLabel("Tags").fill("food");
    assert.deepEqual(await listed(page), ["I never eat meat"]);
    await press(page, "Clear");
    await filters.getByLabel("As of").fill("2021-06-01");
    assert.deepEqual(await listed(page), ["I work at Acme"]);
    assert.deepEqual(await search(page, "employer"), ["I work at Acme"]);
    await press(page, "Clear");
  });

  test("forgetting asks first, and the export shows what went", async () => {
    const page = current();
    await search(page, "home city");
    await page.locator("#results").getByText("I live in Lisbon").click();
    await opened(page, "Lisbon");
    await press(page, "Forget");
    await page.keyboard.press("Enter");
    assert.match((await exported(page)).text, /Paris[^]*Lisbon/);

    await press(page, "Forget");
    await page.getByLabel("Also forget its 1 other version").check();
    await press(page, "Forget");
    await page.getByText("Forgot 2 memories").waitFor();
    await listed(page);
    assert.doesNotMatch((await exported(page)).text, /Paris|Lisbon/);
    assert.doesNotMatch(await page.content(), /Paris|Lisbon/);
    await press(page, "Clear");
  });

  test("on a dark phone nothing overflows, and a memory takes the whole screen", async () => {
    const page = current();
    const background = () => page.evaluate(() => getComputedStyle(document.documentElement).backgroundColor);
    const overflow = () => page.evaluate(() => [...document.querySelectorAll("html, .side")].some((node) => node.scrollWidth > node.clientWidth));
    const light = await background();
    await page.emulateMedia({ colorScheme: "dark" });
    await page.setViewportSize({ width: 360, height: 700 });
    assert.notEqual(await background(), light);

    await add(page, "unbroken".repeat(40), { Key: "k".repeat(200) });
    assert.deepEqual([await overflow(), await page.getByRole("searchbox").isVisible()], [false, false]);
    await press(page, "Close");
    await listed(page);
    assert.deepEqual([await overflow(), await page.getByRole("searchbox").isVisible()], [false, true]);
    await page.emulateMedia({ colorScheme: "light" });
    await page.setViewportSize({ width: 1280, height: 720 });
  });
}
