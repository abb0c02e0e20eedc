// The binary on a folder store, while Python, Node and the stock wasmtime CLI write to it.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readdirSync, statSync } from "node:fs";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { test } from "node:test";

import { open } from "../../host/js/src/node/open.js";
import { assertChained, memoriesIn, texts } from "../e2e/evidence.js";
import { scratch } from "../e2e/product.js";
import { listening } from "../e2e/serving.js";
import { openStock } from "./hosts/stock.js";
import { cached, holds } from "./rig/paths.js";

const STORE_EACH_LINE = `
import json, sys, memorandum
with memorandum.open(sys.argv[1]) as m:
    for line in sys.stdin:
        print(json.dumps(m.store(**json.loads(line))), flush=True)`;

function openPython(folder) {
  const child = spawn(cached("venv-package/bin/python"), ["-I", "-c", STORE_EACH_LINE, folder], { stdio: ["pipe", "pipe", "inherit"] });
  const [replies, exited] = [createInterface(child.stdout)[Symbol.asyncIterator](), once(child, "exit")];
  return {
    async store(request) {
      child.stdin.write(`${JSON.stringify(request)}\n`);
      return JSON.parse((await replies.next()).value);
    },
    close: () => (child.stdin.end(), exited),
  };
}

function onFolder(t) {
  const box = scratch(t);
  const folder = box.path("memories");
  mkdirSync(folder);
  Object.assign(box.env, { MEMORANDUM_STORE: folder, XDG_DATA_HOME: box.path("data") });
  return { box, folder };
}

test("each command works among three other writers, and no write is lost", async (t) => {
  const { box, folder } = onFolder(t);
  const hosts = { Python: openPython(folder), Node: await open({ folder }), wasmtime: openStock(folder) };
  const counted = [];

  /** All hosts write under one key, so a write that was lost would break its history. */
  async function count(who, store) {
    const { memory } = await store({ text: `${who} counted to ${counted.length}`, key: "count" });
    counted.push(memory.id);
  }

  /** A test during which the other hosts keep writing. */
  const amidWrites = (name, work) =>
    t.test(name, async () => {
      let isOver = false;
      const writers = Object.entries(hosts).map(async ([who, host]) => {
        while (!isOver) await count(who, (request) => host.store(request));
      });
      const outcomes = await Promise.allSettled([work().finally(() => (isOver = true)), ...writers]);
      assert.ifError(outcomes.find(({ reason }) => reason)?.reason);
    });

  /** `box.run` would block this process, and with it the writers. */
  async function run(...words) {
    const child = box.start(words);
    const [stdout, stderr, [status]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "exit")]);
    assert.equal(status, 0, `${words.join(" ")}: ${stdout}${stderr}`);
    return stdout;
  }
  const json = async (...words) => JSON.parse(await run("--json", ...words));
  const inNode = async (key) => (await hosts.Node.get({ key })).memory.text;

  try {
    await hosts.Python.store({ text: "My sister plays the cello" });
    await hosts.Node.store({ text: "The stand-up is at 9:30" });
    await hosts.wasmtime.store({ text: "The stand-up is at 10:15" });

    await amidWrites("store", async () => {
      for (let n = 0; n < 5; n++) await count("The binary", ({ text, key }) => json("store", text, "--key", key));
    });

    await amidWrites("recall and review", async () => {
      assert.equal((await json("recall", "musical relatives")).results[0].text, "My sister plays the cello");
      const { pairs } = await json("review");
      assert.ok(pairs.some(({ older, newer }) => older.text.endsWith("9:30") && newer.text.endsWith("10:15")));
    });

    await amidWrites("forget", async () => {
      const { memory } = await hosts.Python.store({ text: "My locker is zq81x", key: "locker" });
      assert.deepEqual((await json("forget", memory.id, "--yes")).deleted_ids, [memory.id]);
      await assert.rejects(inNode("locker"), { code: "not_found" });
    });
    assert.ok(holds(folder, "cello") && !holds(folder, "zq81x"));

    await amidWrites("export", async () => {
      const acknowledged = [...counted];
      const exported = new Set(memoriesIn(await run("export")).map(({ id }) => id));
      assert.deepEqual(acknowledged.filter((id) => !exported.has(id)), []);
    });

    await amidWrites("ui", async () => {
      const ui = await listening(box, ["ui"]);
      const owner = ui.bearing(ui.link.hash.replace("#token=", ""));
      await count("The page", (request) => owner.call("store", request));
      await hosts.Python.store({ text: "I never eat meat" });
      assert.equal((await owner.call("recall", { query: "dietary restrictions" })).results[0].text, "I never eat meat");
      await ui.stop();
    });

    await amidWrites("mcp", async () => {
      const { call, client } = await box.mcp();
      await count("The assistant", (request) => call("memory_store", request));
      await hosts.wasmtime.store({ text: "I live in Lyon", key: "home city" });
      assert.equal((await call("memory_get", { key: "home city" })).memory.text, "I live in Lyon");
      await client.close();
    });

    await amidWrites("sync, from either side", async () => {
      const file = box.path("other.db");
      for (const [colour, words] of [["green", ["sync", file]], ["blue", ["--store", file, "sync", folder]]]) {
        await run("--store", file, "store", `My bicycle is ${colour}`, "--key", "bicycle");
        await hosts.Python.store({ text: `My door is ${colour}`, key: "door" });
        await run(...words);
        assert.equal(await inNode("bicycle"), `My bicycle is ${colour}`);
        assert.equal((await json("--store", file, "get", "--key", "door")).memory.text, `My door is ${colour}`);
      }
    });

    const chain = memoriesIn(await hosts.Node.export()).filter(({ key }) => key === "count");
    assert.deepEqual(chain.map(({ id }) => id).sort(), counted.sort());
    assertChained(chain);
    assert.equal((await json("maintain", "--verify")).repaired, 0);
  } finally {
    await Promise.all(Object.values(hosts).map((host) => host.close()));
  }
});

test("what the binary forgets is gone from the folder before anyone else writes", (t) => {
  const { box, folder } = onFolder(t);
  box.run("store", "My locker is zq81x", "--key", "locker");
  assert.ok(holds(folder, "zq81x"));
  box.run("forget", "--key", "locker", "--yes");
  assert.ok(!holds(folder, "zq81x"));
});

test("a path that ends in a slash starts a private folder", (t) => {
  const box = scratch(t);
  box.run("--store", "agents/memories/", "store", "I never eat meat");
  const made = statSync(box.path("agents/memories"));
  assert.deepEqual([made.isDirectory(), made.mode & 0o077], [true, 0]);
  assert.deepEqual(texts(box.exported("--store", "agents/memories")), ["I never eat meat"]);
});

test("a folder takes neither another namespace nor a key", (t) => {
  const { box, folder } = onFolder(t);
  const refusals = [
    [["--namespace", "bob"], /namespace/],
    [["--key-file", box.write("key", "ab".repeat(32))], /encrypt|key/],
  ];
  for (const [flags, reason] of refusals) {
    const { status, stderr } = box.attempt([...flags, "store", "I keep a quokka"]);
    assert.notEqual(status, 0);
    assert.match(stderr, reason);
  }
  assert.deepEqual(readdirSync(folder), []);
});
