// The server's limits on headers, keys, arguments and each user's share, under caps on memory and time.
import assert from "node:assert/strict";
import { mkdirSync, readdirSync } from "node:fs";
import { test } from "node:test";

import { range, texts, UNKNOWN_ID } from "./evidence.js";
import { assertReason, capped, DIET, endless, ENDLESS, feed, MIB, NEARLY_A_REQUEST, repeated, TEA } from "./limits.js";
import { scratch } from "./product.js";
import { site } from "./provider.js";
import { assertFails, assertProblem, jwt, JWT_SECRET, keyPair, listening, serve } from "./serving.js";

const LISTEN = ["serve", "--listen", "127.0.0.1:0"];
const LONG = repeated("x", NEARLY_A_REQUEST);

/** Makes requests as Alice of a server of its own, which must then serve Bob as before. */
async function served(t, words, requests) {
  const box = capped(t);
  const server = await serve(box, ...words);
  const bob = server.as("bob");
  await bob.call("store", { text: TEA });
  await requests(server.as("alice"), server);
  assert.deepEqual([texts(await bob.exported()), box.added()], [[TEA], []]);
}

test("a token of 100 KB is checked, and a header of 1 MiB is refused", (t) =>
  served(t, [], async (_, server) => {
    assert.deepEqual(await server.bearing(jwt({ sub: "alice", groups: "x".repeat(75_000) })).exported(), []);
    assertProblem(await server.bearing("x".repeat(100_000)).send("/v1/recent", {}), 401, "invalid_token");
    assert.equal((await server.bearing("x".repeat(MIB)).send("/v1/recent", {})).status, 431);
  }));

test("the arguments of context, review and sync are answered or refused at a request's full size", (t) =>
  served(t, [], async (alice) => {
    await alice.call("store", { text: DIET });
    const prompt = `${repeated("GET /index.html 200\n", NEARLY_A_REQUEST * 0.95)}\nDo I eat meat?`;
    assert.deepEqual(texts((await alice.call("context", { prompt })).memories), [DIET]);
    for (const [name, request, reason] of [
      ["context", { given: Array(40_000).fill(UNKNOWN_ID) }, /`given`.*10000 values/],
      ["context", { query: LONG }, /`query`.*8 KiB/],
      ["context", { scope: LONG }, /512 characters/],
      ["forget_conversations", { conversation: LONG }, /512 characters/],
      ["review", { cursor: LONG }, /cursor/],
      ["sync_pack", { ids: Array(40_000).fill(UNKNOWN_ID) }, /`ids`.*10000 values/],
    ]) {
      const { status, text } = await alice.send(`/v1/${name}`, request);
      assertReason(text, reason);
      assert.ok([400, 413].includes(status), text);
    }
    // A cursor that the store does not know starts the listing afresh.
    const listed = [];
    for (let page = { cursor: LONG, more: true }; page.more; listed.push(...page.ids)) {
      page = await alice.call("sync_changes", { cursor: page.cursor });
    }
    assert.equal(listed.length, 1);
    assert.deepEqual(texts(await alice.exported()), [DIET]);
  }));

/** Takes a place in the queue until the server is stopped, which breaks the upload. */
async function stall(user) {
  const { reply } = await user.stall();
  reply.catch(() => {});
}

for (const [option, count, useUp] of [
  ["--max-rate", 2, (alice) => Promise.all(range(2).map(() => alice.call("recent")))],
  ["--max-queue", 1, stall],
]) {
  test(`past ${option}, bodies that together would fill the memory are not held`, (t) =>
    served(t, [option, `${count}`], async (alice) => {
      await useUp(alice);
      const body = JSON.stringify({ text: LONG });
      const replies = await Promise.all(range(ENDLESS / (4 * MIB)).map(() => alice.send("/v1/store", body)));
      replies.forEach(({ text }) => assertReason(text, new RegExp(`${option}|64 KiB`)));
      assert.ok(replies.some(({ status }) => status === 429));
    }));
}

test("a provider's endless keys are not held, and the log says why there are none", async (t) => {
  const issuer = await site(t, ({ url }, response) =>
    url === "/keys" ? feed(response, endless('{"keys":[', " ")) : response.end(JSON.stringify({ issuer, jwks_uri: `${issuer}/keys` })),
  );
  const resource = "https://memory.example/mcp";
  const server = await listening(capped(t), [...LISTEN, "--resource", resource, "--issuer", issuer]);
  const token = jwt({ sub: "alice", iss: issuer, aud: resource }, "ES256", keyPair("ec", { namedCurve: "P-256" }).sign);
  assertProblem(await server.bearing(token).send("/v1/recent", {}), 503, "unavailable");
  assertReason(server.log(), /cannot get the keys.*larger than/);
});

test("a folder is not served to users with tokens, and is served with --no-auth", async (t) => {
  const box = scratch(t);
  Object.assign(box.env, { MEMORANDUM_STORE: box.path("memories"), MEMORANDUM_JWT_SECRET: JWT_SECRET });
  mkdirSync(box.path("memories"));
  box.run("store", TEA);
  const files = () => readdirSync(box.path("memories"), { recursive: true }).sort();
  const before = files();
  const jwks = box.write("jwks.json", JSON.stringify({ keys: [keyPair("ec", { namedCurve: "P-256" }).jwk] }));
  const issuer = await site(t, (_, response) => response.writeHead(404).end());
  for (const words of [[], ["--jwks", jwks, "--audience", "memory"], ["--resource", "https://memory.example/mcp", "--issuer", issuer]]) {
    assertFails(box, [...LISTEN, ...words], /a folder holds one user's memories.*--no-auth/);
  }
  assert.deepEqual(files(), before);
  assert.deepEqual(texts(await (await serve(box, "--no-auth")).anonymous.exported()), [TEA]);
});
