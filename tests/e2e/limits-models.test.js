// The limits on the files of a user's own model, under caps on memory and time.
import assert from "node:assert/strict";
import { test } from "node:test";

import { assertEnds, capped, endless, ENDLESS, feed, lengthen, MIB, repeated } from "./limits.js";
import { cached, withOwnCache, writeFolder } from "./model-sources.js";
import { site } from "./provider.js";
import { tinyBert } from "./tiny-bert.js";

const { files } = tinyBert();

test("a model with a file over its limit is refused by that file, and changes nothing", async (t) => {
  const box = capped(t, withOwnCache(t));
  const state = () => [box.json("model", "list"), cached(box), box.added()];
  const before = state();
  const refuses = (name, source, reason) =>
    t.test(name, async () => {
      await assertEnds(box, ["model", "add", source], "", 1, reason);
      assert.deepEqual(state(), before);
    });

  for (const [path, bytes, reason] of [
    ["model.safetensors", 1200 * MIB, /model\.safetensors is larger than 1200 MiB/],
    ["tokenizer.json", ENDLESS, /tokenizer\.json is larger than 64 MiB/],
    ["config.json", ENDLESS, /config\.json is larger than 1 MiB/],
  ]) {
    const folder = writeFolder(box.path(`long-${path}`), files);
    lengthen(`${folder}/${path}`, bytes);
    await refuses(`a long ${path} in a folder`, folder, reason);
  }
  const modules = Buffer.from(`[${repeated("0,", 16 * MIB)}0]`);
  await refuses("eight million modules", writeFolder(box.path("modules"), { ...files, "modules.json": modules }), /modules\.json is larger than 1 MiB/);

  // Each repository is named for its one file that is too long.
  box.env.HF_ENDPOINT = await site(t, ({ method, url }, response) => {
    const [, long, path] = /^\/example\/(.+)\/resolve\/main\/(.+)$/.exec(url);
    if (path !== long) return files[path] ? response.end(JSON.stringify(files[path])) : response.writeHead(404).end();
    return method === "HEAD" ? response.writeHead(200, { "content-length": 1201 * MIB }).end() : feed(response, endless("", " "));
  });
  for (const name of Object.keys(box.env).filter((name) => /_proxy$/i.test(name))) delete box.env[name];
  for (const path of ["model.safetensors", "tokenizer.json", "config.json"]) {
    await refuses(`a long ${path} on the hub`, `example/${path}`, new RegExp(`/${path}: .*larger than|${path} is larger than`));
  }
});
