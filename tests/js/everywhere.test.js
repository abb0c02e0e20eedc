// One component, four hosts: they must give the same answers, and read each other's exports.
import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import { open } from "../../host/js/src/node/open.js";
import { openInTab } from "./hosts/chromium.js";
import { openOurs } from "./hosts/ours.js";
import { openStock } from "./hosts/stock.js";
import { launch } from "./rig/browser.js";
import { built, scratch } from "./rig/paths.js";
import { serve } from "./rig/server.js";

let site, browser;
const hosts = {
  Node: () => open({ folder: scratch() }),
  "our host": () => openOurs(),
  "the stock CLI": () => openStock(),
  Chromium: () => openInTab(browser, site, { name: crypto.randomUUID() }),
};

const PAST = [
  { text: "I work at Acme", key: "employer", recorded_at: "2020-01-01" },
  { text: "I work at Initech", key: "employer", recorded_at: "2022-01-01" },
];

async function scenario(memory) {
  const answers = {};
  const ask = async (label, operation, request) =>
    (answers[label] = await memory[operation](request).catch(({ code, message }) => ({ error: code, message })));

  const { imported } = await memory.import(PAST.map((row) => `${JSON.stringify(row)}\n`).join(""));
  answers.imported = imported;
  await ask("diet", "store", { text: "I never eat meat", tags: ["food", "health"], metadata: { sure: true } });
  await ask("again", "store", { text: "I never eat meat", tags: ["food", "health"] });
  await ask("similar", "store", { text: "I rarely eat meat", source: "chat", event_at: "2024-05-06 07:08" });
  await ask("verbatim", "store", { text: '来週は京都で会議 "quoted" \\ \t🍵\nsecond line', category: "travel" });
  await ask("future", "store", { text: "I will study in Oslo", scope: "plans", valid_from: "2999-01-01" });
  const home = await ask("home", "store", { text: "I live in Paris", key: "home city" });
  await ask("replaced", "store", { text: "I live in Lyon", key: "home city" });
  await ask("stale", "correct", { id: home.memory?.id, text: "I live in Nice" });
  await ask("corrected", "correct", { id: answers.replaced.memory?.id, text: "I live in Lisbon" });
  await ask("history", "get", { key: "home city" });
  await ask("meaning", "recall", { query: "dietary restrictions" });
  await ask("keyword", "recall", { query: "京都" });
  await ask("unrelated", "recall", { query: "tyre pressure" });
  await ask("past", "recall", { query: "employer", as_of: "2021-01-01" });
  await ask("filtered", "recall", { query: "meat", tags: ["food"] });
  await ask("secret", "store", { text: "my card is 4111 1111 1111 1111" });
  await ask("allowed", "store", { text: "my card is 4111 1111 1111 1111", allow_sensitive: true });
  await ask("explained", "recall", { query: "home city", explain: true });
  await ask("rehearsed", "forget", { key: "employer", dry_run: true });
  await ask("forgotten", "forget", { ids: [home.memory?.id] });
  await ask("gone", "get", { id: home.memory?.id });
  await ask("listed", "recent", { limit: 100 });
  answers.counts = (await memory.health()).counts;
  return { answers, exported: await memory.export() };
}

/** Ids and the clock differ from run to run. Ids are numbered as they appear, so links still count. */
function comparable(answers) {
  const ids = [];
  const text = JSON.stringify(answers)
    .replace(/[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}/g, (id) => `id ${ids.includes(id) ? ids.indexOf(id) : ids.push(id) - 1}`)
    .replace(/\d{4}-\d\d-\d\dT[\d:.]+Z/g, (instant) => (Math.abs(Date.parse(instant) - Date.now()) < 3.6e6 ? "now" : instant));
  const scores = [];
  const rest = JSON.parse(text, (name, value) => (name === "score" || name === "similarity" ? scores.push(value) && 0 : value));
  return { rest, scores };
}

const runs = {};
before(async () => {
  site = await serve(built("dist/site"));
  browser = await launch();
});
after(async () => {
  site?.close();
  await browser?.close();
});

async function using(host, action) {
  const memory = await hosts[host]();
  try {
    return await action(memory);
  } finally {
    await memory.close();
  }
}
const runOn = (host) => (runs[host] ??= using(host, scenario));

test("the scenario's answers are right", async () => {
  const { answers } = await runOn("Node");
  const texts = (memories) => memories.map(({ text }) => text);
  assert.deepEqual([answers.diet, answers.again, answers.replaced].map(({ outcome }) => outcome), ["stored", "duplicate", "replaced"]);
  assert.deepEqual([answers.stale, answers.secret, answers.gone].map(({ error }) => error), ["already_superseded", "sensitive_content", "not_found"]);
  assert.equal(answers.similar.similar[0].text, "I never eat meat");
  assert.deepEqual(texts(answers.history.replaced), ["I live in Lyon", "I live in Paris"]);
  assert.match(answers.meaning.results[0].text, /eat meat/);
  assert.equal(answers.keyword.results[0].id, answers.verbatim.memory.id);
  assert.deepEqual(answers.unrelated.results, []);
  assert.deepEqual(texts(answers.past.results), ["I work at Acme"]);
  assert.deepEqual(texts(answers.filtered.results), ["I never eat meat"]);
  assert.deepEqual(answers.counts, { current: 6, superseded: 2, expired: 0, not_yet_valid: 1 });
});

for (const host of Object.keys(hosts).slice(1)) {
  test(`${host} answers as Node does`, async () => {
    const [expected, actual] = [comparable((await runOn("Node")).answers), comparable((await runOn(host)).answers)];
    assert.deepEqual(actual.rest, expected.rest);
    for (const [index, score] of expected.scores.entries()) {
      assert.ok(Math.abs(score - actual.scores[index]) < 0.002, `score ${actual.scores[index]} is not ${score}`);
    }
  });
}

for (const target of Object.keys(hosts)) {
  test(`${target} imports every other host's export to an equal store`, async () => {
    for (const source of Object.keys(hosts).filter((host) => host !== target)) {
      const { exported, answers } = await runOn(source);
      await using(target, async (memory) => {
        assert.equal((await memory.import(exported)).refused, 0);
        assert.equal(await memory.export(), exported, `from ${source}`);
        const { results } = await memory.recall({ query: "dietary restrictions" });
        assert.equal(results[0].id, answers.meaning.results[0].id);
      });
    }
  });
}
