// `memorandum serve`: its routes, its guards and its bounds.
import assert from "node:assert/strict";
import { once } from "node:events";
import { get } from "node:http";
import { test } from "node:test";

import Ajv from "ajv/dist/2020.js";
import addFormats from "ajv-formats";

import { assertNarrowsAndMoves } from "./arguments.js";
import { damageFirstRecord, jsonLines, texts, UNKNOWN_ID, until } from "./evidence.js";
import { CARD, scratch, SECRET } from "./product.js";
import { ALL_TOOLS, assertProblem, HELMDECK_ROUTES, jwt, JWT_SECRET, notes, onDisk, serve } from "./serving.js";

async function gauge(server, name) {
  const { text } = await server.anonymous.send("/metrics");
  return Number(new RegExp(`^memorandum_${name} (\\d+)$`, "m").exec(text)[1]);
}

test("every operation works over REST, and keeps to the OpenAPI document", async (t) => {
  const server = await serve(scratch(t));
  const alice = server.as("alice");
  const { body: document } = await server.anonymous.send("/openapi.json");
  const ajv = addFormats(new Ajv());
  const uncalled = new Set(Object.keys(document.paths));
  async function call(name, request) {
    const reply = await alice.call(name, request);
    const { requestBody, responses } = document.paths[`/v1/${name}`].post;
    for (const [{ content }, value] of [[requestBody, request], [responses[200], reply]]) {
      assert.ok(ajv.validate(Object.values(content)[0].schema, value), `${name}: ${ajv.errorsText()}`);
    }
    uncalled.delete(`/v1/${name}`);
    return reply;
  }

  const { memory: paris } = await call("store", { text: "I live in Paris", key: "home", tags: ["place"], metadata: { floor: 3 } });
  const { memory: lisbon } = await call("correct", { id: paris.id, text: "I live in Lisbon" });
  assert.equal((await call("import", jsonLines([{ text: "I never eat meat" }]))).imported, 1);
  assert.equal((await call("recall", { query: "dietary restrictions" })).results[0].text, "I never eat meat");
  assert.deepEqual(texts((await call("get", { key: "home" })).replaced), [paris.text]);
  const first = await call("recent", { limit: 2 });
  assert.deepEqual(texts((await call("recent", { cursor: first.cursor })).results), [paris.text]);
  assert.deepEqual((await call("health", {})).counts, { current: 2, superseded: 1, expired: 0, not_yet_valid: 0 });
  assert.equal((await call("overview", {})).current, 2);
  assert.match(JSON.stringify(await call("context", { query: "home" })), /Lisbon/);
  assert.deepEqual((await call("forget", { key: "home" })).deleted_ids.sort(), [paris.id, lisbon.id].sort());
  const [early, late] = [await call("store", { text: "Lunch is at 12:30" }), await call("store", { text: "Lunch is at 13:00" })];
  const [id, other] = [early.memory.id, late.memory.id];
  assert.deepEqual((await call("review", {})).pairs.map(({ older }) => older.id), [id]);
  await call("keep_both", { id, other });
  assert.equal((await call("supersede", { id, by: other })).memories[0].status, "superseded");
  assert.deepEqual((await call("scopes", {})).scopes, [{ name: "", current: 2, total: 3, aliases: [] }]);
  await call("import", jsonLines([{ text: "We deploy on Tuesdays", speaker: "user", thread: "chat" }]));
  const [turn] = (await call("recent", { thread: "chat" })).results;
  assert.equal((await call("keep", { id: turn.id })).memory.text, turn.text);
  await call("forget_conversations", { conversation: "chat" });
  const { cursor } = await call("sync_changes", {});
  const { parcel } = await call("sync_pack", { ids: [id] });
  assert.equal((await call("sync_merge", { parcel, peer: "self", bookmark: cursor })).changed, 0);
  assert.equal((await call("sync_bookmark", { peer: "self" })).bookmark, cursor);
  assert.deepEqual([...uncalled], ["/v1/export"]);
});

test("an export of more than a page imports to an equal namespace, and refused lines are reported", async (t) => {
  const server = await serve(scratch(t));
  const [alice, bob] = [server.as("alice"), server.as("bob")];
  const tally = await alice.call("import", `${jsonLines(notes(250))}not JSON\n${jsonLines([{ text: SECRET }])}`);
  assert.deepEqual([tally.imported, tally.skipped + tally.refused, tally.notes.length], [250, 2, 2]);
  assert.ok(!JSON.stringify(tally).includes(SECRET));
  const rows = await alice.exported();
  assert.deepEqual(texts(rows), texts(notes(250)));
  await bob.call("import", jsonLines(rows));
  assert.deepEqual(await bob.exported(), rows);
});

test("the export of a damaged namespace ends in an error, and breaks the connection", async (t) => {
  const product = scratch(t);
  const server = await serve(product);
  const [alice, bob] = [server.as("alice"), server.as("bob")];
  for (const user of [alice, bob]) await user.call("import", jsonLines(notes(2)));
  damageFirstRecord(product, "alice");
  const [response] = await once(get(`${server.origin}/v1/export`, { headers: alice.authorization }), "response");
  let text = "";
  await assert.rejects(once(response.on("data", (chunk) => (text += chunk)), "end"), { code: "ECONNRESET" });
  assert.match(text, /^\{.*"note 1".*\}\n\{"error":"unavailable","message":"damaged.*\}\n$/);
  assert.equal((await bob.exported()).length, 2);
});

test("an import can be a dry run, and any other query string is refused", async (t) => {
  const alice = (await serve(scratch(t))).as("alice");
  const rows = jsonLines(notes(2));
  assert.equal((await alice.call("import?dry_run=true", rows)).imported, 2);
  for (const [path, body] of [["import?dry_run=yes", rows], ["import?dryrun=true", rows], ["store?dry_run=true", { text: "a" }], ["export?format=csv"]]) {
    assertProblem(await alice.send(`/v1/${path}`, body), 400, "invalid_input");
  }
  assert.deepEqual(await alice.exported(), []);
  await alice.call("import?dry_run=false", rows);
  assert.equal((await alice.exported()).length, 2);
});

test("an import gives 1,000 notes of each verdict, and counts the rest", async (t) => {
  const alice = (await serve(scratch(t))).as("alice");
  const expired = jsonLines([{ text: "a", expires_at: "2020-01-01" }]);
  const tally = await alice.call("import", "not JSON\n".repeat(1003) + expired);
  assert.deepEqual([tally.refused, tally.notes.length, tally.notes_omitted], [1003, 1001, 3]);
  assert.equal(tally.notes.at(-1).verdict, "skipped");
});

test("REST narrows, orders and moves memories", async (t) => {
  await assertNarrowsAndMoves((await serve(scratch(t))).as("alice").call);
});

test("each error has its status, its code and a message", async (t) => {
  const alice = (await serve(scratch(t))).as("alice");
  const { id } = (await alice.call("store", { text: "I live in Paris" })).memory;
  await alice.call("correct", { id, text: "I live in Lisbon" });
  for (const [path, body, status, code] of [
    ["/v1/store", {}, 400, "invalid_input"],
    ["/v1/store", "{", 400, "invalid_input"],
    ["/v1/store", "[]", 400, "invalid_input"],
    ["/v1/store", { text: "a", colour: "red" }, 400, "invalid_input"],
    ["/v1/get", { id: UNKNOWN_ID }, 404, "not_found"],
    ["/v1/nothing", {}, 404, "not_found"],
    ["/v1/store", undefined, 405, "method_not_allowed"],
    ["/v1/correct", { id, text: "I live in Rome" }, 409, "already_superseded"],
    ["/v1/store", { text: "a".repeat(65_537) }, 413, "too_large"],
    ["/v1/import", " ".repeat((4 << 20) + 1), 413, "too_large"],
    ["/mcp", " ".repeat((4 << 20) + 1), 413, "too_large"],
    ["/v1/store", { text: `My card is ${CARD}` }, 422, "sensitive_content"],
  ]) {
    assertProblem(await alice.send(path, body), status, code);
  }
  assert.equal((await alice.call("import", " ".repeat(4 << 20))).imported, 0);
  assert.equal((await alice.exported()).length, 2);
});

test("MCP over HTTP has the tools of MCP over stdio, and the memories of REST", async (t) => {
  const product = scratch(t);
  const alice = (await serve(product, ...ALL_TOOLS)).as("alice");
  const [remote, local] = [await alice.mcp(t), await product.mcp("--namespace", "alice", ...ALL_TOOLS)];
  assert.deepEqual(remote.tools, local.tools);

  const { memory } = await remote.call("memory_store", { text: "I never eat meat", key: "diet" });
  assert.deepEqual((await alice.call("get", { key: "diet" })).memory, memory);
  assert.deepEqual((await local.call("memory_get", { key: "diet" })).memory, memory);
  assert.equal((await remote.call("recall", { key: "diet" })).results[0].value, memory.text);
  assert.match(await remote.call("memex_get", { id: memory.id }), /never eat meat/);
  assert.equal((await remote.resource("memorandum://overview")).current, 1);
  assert.equal((await remote.refused("memory_get", { id: UNKNOWN_ID })).error, "not_found");
  await assert.rejects(remote.client.callTool({ name: "nothing" }), /no such tool/);
});

test("MCP offers the native tools alone by default, and needs no session", async (t) => {
  const alice = (await serve(scratch(t))).as("alice");
  const { body, headers } = await alice.send("/mcp", { jsonrpc: "2.0", id: 1, method: "tools/list" });
  assert.deepEqual(
    body.result.tools.map(({ name }) => name).sort(),
    ["correct", "forget", "get", "health", "recall", "recent", "store"].map((name) => `memory_${name}`),
  );
  assert.equal(headers["mcp-session-id"], undefined);
});

test("helmdeck's routes give its shapes and its errors", async (t) => {
  const server = await serve(scratch(t), "--issuer", "helmdeck");
  const alice = server.bearing(jwt({ iss: "helmdeck", sub: "alice" }));
  async function output(path, request) {
    const { status, body, text } = await alice.send(path, request);
    assert.equal(status, 200, text);
    if (!path.includes("/packs/")) return body;
    assert.deepEqual(body, { pack: path.split("/")[4], version: "v1", output: body.output, duration_ms: body.duration_ms });
    assert.ok(Number.isInteger(body.duration_ms));
    return body.output;
  }

  for (const store of HELMDECK_ROUTES.filter((path) => path.includes("store"))) {
    const forget = store.replace("store", "forget");
    const { expires_at, ...fact } = await output(store, { key: " deploy ", value: "via Konflux", unknown: 1 });
    assert.deepEqual(fact, { key: "deploy", category: "user_facts" });
    assert.match(expires_at, /^[\d-]{10}T[\d:]{8}Z$/);
    assert.equal(Math.round((Date.parse(expires_at) - Date.now()) / 86_400_000), 90);
    assert.equal((await output(forget, "")).deleted, 0);
    assert.equal((await output(forget, { scope: "key:dep" })).deleted, 0);
    assert.deepEqual(await output(forget, { scope: "key:deploy" }), { scope: "key:deploy", deleted: 1 });

    for (const wrong of [{ key: "" }, { value: " " }, { category: "pack_history" }, { ttl_seconds: 60 }, { value: SECRET }]) {
      assertProblem(await alice.send(store, { key: "k", value: "v", ...wrong }), 400, "invalid_input");
    }
    assertProblem(await alice.send(forget, { scope: "everything" }), 400, "invalid_input");
    assertProblem(await alice.send(store), 405, "method_not_allowed");
  }
  assertProblem(await alice.send("/api/v1/packs/helmdeck.other", {}), 404, "not_found");
});

test("metrics and the fullest log count requests, and hold no text, token or subject", async (t) => {
  const product = scratch(t);
  product.env.MEMORANDUM_LOG = "trace";
  const server = await serve(product);
  const [token, expired] = [jwt({ sub: "quokka" }), jwt({ sub: "quokka", exp: 1 })];
  const user = server.bearing(token);
  await user.call("store", { text: "I keep a quokka", key: "quokka", tags: ["quokka"] });
  await user.call("recall", { query: "quokka" });
  await user.call("import", "quokka\n");
  await user.send("/v1/store", { text: SECRET });
  await user.send("/v1/get", { quokka: 1 });
  await user.send("/quokka?quokka", {});
  await user.send("/mcp", '{"quokka');
  await server.bearing(expired).send("/v1/recall", { query: "quokka" });
  await (await user.mcp(t)).call("memory_recall", { query: "quokka" });

  assert.deepEqual((await server.anonymous.send("/healthz")).body, { status: "ok" });
  const { text: metrics } = await server.anonymous.send("/metrics");
  assert.match(metrics, /^memorandum_requests_total\{route="\/v1\/store",status="200"\} 1$/m);
  assert.match(metrics, /^memorandum_requests_total\{route="\/v1\/recall",status="401"\} 1$/m);
  assert.match(metrics, /^memorandum_request_seconds_count\{route="\/v1\/store"\} 2$/m);
  await server.stop();
  assert.match(server.log(), /\/v1\/store.*422/);
  assert.ok(!server.log().includes("\x1b"), "a log that is not a terminal has no colour");
  for (const secret of ["quokka", SECRET, JWT_SECRET, ...token.split("."), ...expired.split(".")]) {
    assert.ok(!(metrics + server.log()).includes(secret), secret);
  }
});

test("an unknown Host and another site's Origin are refused on every kind of route", async (t) => {
  const server = await serve(scratch(t), "--allow-host", "memory.example");
  const alice = server.as("alice");
  const { host, port } = server.link;
  const refused = [
    { host: "other.example" },
    { host: "localhost.other.example" },
    { host: `other.example:${port}`, origin: `http://other.example:${port}` },
    { origin: "https://other.example" },
    { origin: "http://127.0.0.1:1" },
    { origin: "null" },
  ];
  const allowed = [{ host: `localhost:${port}` }, { origin: `http://${host}` }, { host: "Memory.example", origin: "https://memory.example" }];
  for (const [path, body] of [["/"], ["/healthz"], ["/metrics"], ["/v1/recent", {}], ["/api/v1/memory/forget", {}], ["/mcp", { jsonrpc: "2.0", id: 1, method: "ping" }]]) {
    for (const headers of refused) assertProblem(await alice.send(path, body, headers), 403, "forbidden");
    for (const headers of allowed) {
      const reply = await alice.send(path, body, headers);
      assert.deepEqual([reply.status, reply.headers["cache-control"], reply.headers["access-control-allow-origin"]], [200, "no-store", undefined]);
    }
  }
});

test("SIGTERM stops new connections, finishes the call in flight and exits with 0", async (t) => {
  const product = scratch(t);
  const server = await serve(product);
  const { outgoing, reply } = await server.as("alice").stall();
  const stopped = server.stop();
  await until("the port is closed", () => server.anonymous.send("/healthz").then(() => false, () => true));
  outgoing.end(jsonLines(notes(20)));
  assert.equal((await reply).body.imported, 20);
  assert.equal(await stopped, 0);
  assert.equal(product.exported("--namespace", "alice").length, 20);
});

for (const [flag, bound, metric, most] of [
  ["--max-sandboxes", "3", "sandboxes", 3],
  ["--max-memory", "8", "sandbox_bytes", 8 << 20],
]) {
  test(`${flag} bounds the pool, and an evicted namespace loses nothing`, async (t) => {
    const server = await serve(scratch(t), flag, bound);
    const names = Array.from({ length: 10 }, (_, n) => `user ${n}`);
    await Promise.all(names.map((name) => server.as(name).call("store", { text: `I am ${name}` })));
    for (const name of names) {
      assert.deepEqual(texts((await server.as(name).call("recall", { query: "user" })).results), [`I am ${name}`]);
      const size = await gauge(server, "sandboxes");
      assert.ok(size > 0 && size < names.length, `${size} sandboxes`);
    }
    assert.ok((await gauge(server, metric)) <= most);
  });
}

test("an expired memory leaves the disk in a namespace that nobody calls", async (t) => {
  const product = scratch(t);
  product.run("--namespace", "idle", "store", "I keep a wombat");
  product.run("--namespace", "idle", "store", "I keep a quokka", "--ttl", "1s");
  assert.ok(onDisk(product.folder, "quokka"));
  await serve(product);
  await until("it is erased", () => !onDisk(product.folder, "quokka"));
  assert.ok(onDisk(product.folder, "wombat"));
});

test("an operator lists namespaces, and erases one under a running server", async (t) => {
  const product = scratch(t);
  const server = await serve(product);
  const [alice, bob] = [server.as("alice"), server.as("bob")];
  await alice.call("store", { text: "I keep a quokka" });
  await bob.call("store", { text: "I keep a wombat" });
  await server.as("reader").call("recent");
  assert.deepEqual(product.json("namespaces"), { namespaces: ["alice", "bob"] });

  assert.deepEqual(product.json("namespaces", "--erase", "alice", "--yes"), { erased: "alice" });
  assert.equal(product.run("namespaces"), "bob\n");
  assert.deepEqual([onDisk(product.folder, "quokka"), onDisk(product.folder, "wombat")], [false, true]);
  assert.equal(product.attempt(["namespaces", "--erase", "alice", "--yes"]).status, 1);

  // As many writes as before: the server's sandbox must not take the new namespace for the old.
  product.run("--namespace", "alice", "store", "I keep a parrot");
  assert.deepEqual(texts((await alice.call("recall", { query: "I keep a quokka" })).results), ["I keep a parrot"]);
  assert.deepEqual((await alice.call("recent", { containing: "quokka" })).results, []);
  assert.deepEqual(texts((await alice.call("recent", { containing: "parrot" })).results), ["I keep a parrot"]);
  assert.deepEqual(texts(await bob.exported()), ["I keep a wombat"]);
});
