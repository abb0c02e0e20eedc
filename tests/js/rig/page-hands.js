// The small steps of using the page, each of which waits until the page has caught up.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import axe from "axe-core";

export const MARKUP = '<img src="x" onerror="document.title=1"> **bold** </span>';
/** What the API says, and a person should never have to read. */
export const JARGON = /[0-9a-f]{8}-[0-9a-f]{4}|`|\b(force|valid_\w+|supersed\w+|scope|allow_\w+)\b/;

export const ready = (page) => page.locator("#app").waitFor();
export const settled = (page) => page.waitForFunction(() => !document.querySelector('[aria-busy="true"]'));

export async function listed(page) {
  await settled(page);
  return page.locator("#results .text").allTextContents();
}

export const press = (within, name) => within.getByRole("button", { name, exact: true }).filter({ visible: true }).last().click();
export const opened = (page, text) => page.locator("#detail .whole", { hasText: text }).waitFor();
export const told = (page, text) => page.locator("#toast", { hasText: text }).waitFor();
export const problem = (page) => page.locator("dialog .error:visible").innerText();
export const tick = (page, text) => page.getByRole("checkbox", { name: `Select “${text}”` }).check();
export const jsonLines = (rows) => rows.map((row) => `${typeof row === "string" ? row : JSON.stringify(row)}\n`).join("");

/** Presses a key until the control with this text has the focus. */
export async function tabTo(page, text, key = "Tab") {
  for (let presses = 0; (await page.evaluate(() => document.activeElement.textContent)) !== text; presses += 1) {
    assert.ok(presses < 40, `${key} does not lead to ${text}`);
    await page.keyboard.press(key);
  }
}

/** Follows a link to a view. */
export async function goTo(page, values = {}) {
  await page.evaluate(async (values) => {
    const hash = `#${new URLSearchParams(values)}`;
    if (hash === (location.hash || "#")) return;
    const arrived = new Promise((resolve) => addEventListener("popstate", resolve, { once: true }));
    location.hash = hash;
    await arrived;
  }, values);
  await settled(page);
}

export async function openMemory(page, text, values = {}) {
  await goTo(page, { query: text, exact: "1", ...values });
  await page.locator("#results").getByText(text, { exact: true }).first().click();
  await opened(page, text);
}

/** Fills fields of the editor by their labels. */
export async function edit(page, fields) {
  await page.locator("#editor details").evaluate((details) => (details.open = true));
  for (const [label, value] of Object.entries(fields)) {
    await page.locator("#editor label", { hasText: new RegExp(`^${label} `) }).locator("input, textarea").fill(value);
  }
}

export async function save(page) {
  await press(page, "Save");
  await page.locator("dialog").waitFor({ state: "detached" });
  await settled(page);
}

export async function add(page, text, fields = {}) {
  await page.locator("#add").click();
  await edit(page, { Text: text, ...fields });
  await save(page);
  await opened(page, text);
}

export async function search(page, query) {
  await page.getByRole("searchbox").fill(query);
  return listed(page);
}

/** Gives what the preview says. */
export async function offerFile(page, name, content) {
  const [chooser] = await Promise.all([page.waitForEvent("filechooser"), press(page, "Import")]);
  await chooser.setFiles({ name, mimeType: "text/plain", buffer: Buffer.from(content) });
  await page.locator("#importing .outcome", { hasText: /Read as|nothing/ }).waitFor();
  return page.locator("#importing").innerText();
}

/** Goes ahead with the import that is offered, and gives what the page then says. Nothing if it offers none. */
export async function confirmImport(page) {
  const confirm = page.locator("#importing [type=submit]");
  let outcome;
  if (await confirm.isVisible()) {
    await confirm.click();
    await page.getByRole("heading", { name: /^Imported/ }).waitFor();
    outcome = await page.locator("#importing").innerText();
  }
  await press(page, outcome ? "Close" : "Cancel");
  await page.locator("dialog").waitFor({ state: "detached" });
  await settled(page);
  return outcome;
}

export const importFile = async (page, name, content) => ({ preview: await offerFile(page, name, content), outcome: await confirmImport(page) });

export async function exported(page, button = "Export") {
  const [download] = await Promise.all([page.waitForEvent("download"), press(page, button)]);
  const text = readFileSync(await download.path(), "utf8");
  const rows = text.split("\n").filter(Boolean).map((line) => JSON.parse(line));
  return { name: download.suggestedFilename(), text, rows, named: (text) => rows.filter((row) => row.text === text) };
}

/** Fails on a serious finding of axe, on anything wider than the window, and on markup made from a memory. */
export async function assertUsable(page, what) {
  if (!(await page.evaluate(() => "axe" in window))) await page.evaluate(axe.source);
  const findings = await page.evaluate(async () => {
    const { violations } = await window.axe.run({ resultTypes: ["violations"], preload: false });
    const grave = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
    const wide = [...document.querySelectorAll("html, .side, dialog")].filter((node) => node.scrollWidth > node.clientWidth);
    return [
      ...grave.map(({ id, nodes }) => `${id}: ${nodes[0].html.slice(0, 120)} ${nodes[0].failureSummary}`),
      ...wide.map((node) => `${node.tagName} overflows`),
      ...[...document.querySelectorAll(":is(main, dialog) :is(img, i, b)")].map((node) => `${node.tagName} was made from text`),
    ];
  });
  assert.deepEqual(findings, [], what);
}

/** Collects uncaught errors and breaches of the content security policy. */
export function watchForFaults(browser) {
  const faults = [];
  browser.on("weberror", (fault) => faults.push(fault.error().message));
  browser.on("console", (message) => /Content Security Policy|Pattern attribute/.test(message.text()) && faults.push(message.text()));
  return faults;
}
