// Start and warm recall on each host, as JSON.
// Usage: node tests/js/bench.js MEMORIES.jsonl QUERIES.txt
//
// `start_ms` runs from asking for a store that is already full to its first answer: a new process for
// our host, the stock CLI and Node; a new tab's `open`, with the download cached, for Chromium.
import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { open } from "../../host/js/src/node/open.js";
import { openInTab } from "./hosts/chromium.js";
import { openOurs } from "./hosts/ours.js";
import { openStock } from "./hosts/stock.js";
import { launch, visit } from "./rig/browser.js";
import { built, scratch } from "./rig/paths.js";
import { serve } from "./rig/server.js";

const STARTS = 5;

if (process.argv.length !== 4) {
  console.error("Usage: node tests/js/bench.js MEMORIES.jsonl QUERIES.txt");
  process.exit(2);
}
const data = readFileSync(process.argv[2], "utf8");
const queries = readFileSync(process.argv[3], "utf8").split(/\r?\n/).filter((line) => line.trim());

function median(times) {
  const sorted = times.toSorted((a, b) => a - b);
  return Math.round(50 * (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1])) / 100;
}

/** Also sent to the browser as source, so it must not refer to anything outside itself. */
async function timeEach(queries, action = (query) => window.memory.recall({ query })) {
  const times = [];
  for (const query of queries) {
    const start = performance.now();
    await action(query);
    times.push(performance.now() - start);
  }
  return times;
}

const firstQueries = Array.from({ length: STARTS }, (_, index) => queries[index % queries.length]);

/** The first pass over the queries warms caches and the JIT; the second is timed. */
async function report(starts, pass) {
  await pass();
  return { start_ms: median(starts), recall_ms: median(await pass()) };
}

async function fill(memory) {
  await memory.import(data);
  await memory.maintain();
  return Object.values((await memory.health()).counts).reduce((sum, count) => sum + count);
}

async function ourHost(file) {
  const clients = [];
  async function recall(query) {
    const { isError, content } = await clients.at(-1).callTool({ name: "memory_recall", arguments: { query } });
    if (isError) throw new Error(content[0].text);
  }
  try {
    const starts = await timeEach(firstQueries, async (query) => {
      clients.push(new Client({ name: "bench", version: "1" }));
      const server = { command: built("dist/memorandum"), args: ["--store", file, "mcp"], env: process.env };
      await clients.at(-1).connect(new StdioClientTransport(server));
      await recall(query);
    });
    return await report(starts, () => timeEach(queries, recall));
  } finally {
    await Promise.all(clients.map((client) => client.close()));
  }
}

/** Every call is a start here, so the two figures differ only by noise. */
async function stockCli(folder) {
  const memory = openStock(folder);
  const recall = (query) => memory.recall({ query });
  await recall(queries[0]);
  return { start_ms: median(await timeEach(firstQueries, recall)), recall_ms: median(await timeEach(queries, recall)) };
}

async function node(folder, memory) {
  const script = `import { open } from "${new URL("../../host/js/src/node/open.js", import.meta.url)}";
    await (await open({ folder: process.argv[1] })).recall({ query: process.argv[2] });
    process.exit();`;
  const starts = await timeEach(firstQueries, (query) =>
    promisify(execFile)(process.execPath, ["--input-type=module", "-e", script, "--", folder, query]),
  );
  return report(starts, () => timeEach(queries, (query) => memory.recall({ query })));
}

async function chromium() {
  const site = await serve(built("dist/site"));
  const browser = await launch();
  try {
    const memory = await openInTab(browser, site);
    await fill(memory);
    const starts = [];
    for (const query of firstQueries) {
      const page = await visit(browser, `${site.url}/blank.html`);
      const start = async (query) => {
        const began = performance.now();
        const { open } = await import("/src/browser/open.js");
        await (await open()).recall({ query });
        return performance.now() - began;
      };
      starts.push(await page.evaluate(start, query));
      await page.close();
    }
    return await report(starts, () => memory.page.evaluate(timeEach, queries));
  } finally {
    site.close();
    await browser.close();
  }
}

const [file, folder] = [join(scratch(), "memories.db"), scratch()];
const memories = await fill(openOurs(file));
const inNode = await open({ folder });
await fill(inNode);

const hosts = { ours: await ourHost(file), stock_cli: await stockCli(folder), node: await node(folder, inNode) };
await inNode.close();
hosts.chromium = await chromium();
const chromium_over_ours = Math.round((100 * hosts.chromium.recall_ms) / hosts.ours.recall_ms) / 100;
console.log(JSON.stringify({ memories, queries: queries.length, hosts, chromium_over_ours }, null, 2));
