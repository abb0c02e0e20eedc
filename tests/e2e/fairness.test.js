// What `memorandum serve` allows each user, so that none can starve the rest.
import assert from "node:assert/strict";
import { once } from "node:events";
import { connect } from "node:net";
import { after, before, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";

import { startCluster } from "./cluster.js";
import { bulky, ids, jsonLines, range, until } from "./evidence.js";
import { scratch } from "./product.js";
import { ALL_TOOLS, assertProblem, HELMDECK_ROUTES, jwt, notes, serve } from "./serving.js";

const PING = { jsonrpc: "2.0", id: 1, method: "ping" };
const HEALTHZ = "GET /healthz HTTP/1.1\r\nhost: localhost\r\n\r\n";
/** A few more than the files that a process is commonly allowed. */
const CROWD = 1030;

let cluster;
before(async () => (cluster = await startCluster()));
after(() => cluster?.remove());

const isServed = async (user) => (await user.send("/v1/recent", {})).status === 200;
const withFiles = (product, soft, hard) => ({ ...product, start: (words) => product.start(words, { launcher: ["prlimit", `--nofile=${soft}:${hard}`] }) });

function assertPast(option, reply) {
  assertProblem(reply, 429, "unavailable");
  assert.match(reply.body.message, new RegExp(option));
  assert.match(reply.headers["retry-after"], /^[1-9]\d*$/);
}

/** A bare connection, with a promise that it has `ended`. */
async function open(t, server) {
  const socket = connect(server.link.port, "127.0.0.1").on("error", () => {});
  t.after(() => socket.destroy());
  const ended = new Promise((resolve) => socket.on("close", resolve));
  await once(socket, "connect");
  return Object.assign(socket, { ended });
}

/** Stores until it is refused, and gives the memories. */
async function fillUp(user) {
  const stored = [];
  for (let reply; (reply = await user.send("/v1/store", { text: bulky(`note ${stored.length}`, 60_000) })).status === 200; ) {
    stored.push(reply.body.memory);
    // A measure of the size serves for a moment, so the limit can be passed by a few writes.
    assert.ok(stored.length < 100, "there is no limit");
  }
  return stored;
}

/** Many at a time, as on a busy machine each round trip waits for a core. */
async function inBatches(count, action) {
  const results = [];
  while (results.length < count) results.push(...(await Promise.all(range(Math.min(64, count - results.length)).map(action))));
  return results;
}

test("--max-queue counts stalled bodies, on every kind of route, and gives the places back", async (t) => {
  const server = await serve(scratch(t), "--max-queue", "2", "--idle-timeout", "1h");
  const alice = server.as("alice");
  const [finished, dropped] = [await alice.stall(), await alice.stall()];
  for (const [path, body] of [["/v1/store", { text: "hello" }], ["/v1/export"], ["/mcp", PING], [HELMDECK_ROUTES[0], { key: "k", value: "v" }]]) {
    assertPast("--max-queue", await alice.send(path, body));
  }
  assert.ok(await isServed(server.as("bob")));

  dropped.outgoing.destroy();
  await until("the dropped request's place is free", () => isServed(alice));
  finished.outgoing.end(jsonLines(notes(1)));
  assert.equal((await finished.reply).body.imported, 1);
  assert.equal((await alice.exported()).length, 1);
});

test("of a burst past --max-queue, exactly what was acknowledged is stored", async (t) => {
  const alice = (await serve(scratch(t), "--max-queue", "2")).as("alice");
  const replies = await Promise.all(notes(40).map(({ text }) => alice.send("/v1/store", { text: `${text}. ${"A long story about sailing. ".repeat(100)}` })));
  const [accepted, refused] = [replies.filter(({ status }) => status === 200), replies.filter(({ status }) => status !== 200)];
  assert.ok(accepted.length > 0 && refused.length > 0);
  for (const reply of refused) assertPast("--max-queue", reply);
  assert.deepEqual(ids(await alice.exported()).sort(), accepted.map(({ body }) => body.memory.id).sort());
});

test("1,030 stalled bodies from one token take 64 places, and leave the rest to others", async (t) => {
  const server = await serve(withFiles(scratch(t), 1024, 1024), "--idle-timeout", "1h");
  const refusals = (await inBatches(CROWD, server.as("alice").stall)).flatMap(({ refusal }) => refusal ?? []);
  assert.equal(refusals.length, CROWD - 64);
  for (const refusal of refusals) assertPast("--max-queue", refusal);
  assert.equal((await server.as("bob").call("store", { text: "I am served" })).outcome, "stored");
});

test("a server that many users have filled is 503 with Retry-After, and recovers", async (t) => {
  const server = await serve(scratch(t), "--idle-timeout", "1h");
  const held = await inBatches(1024, (user) => server.as(`user ${user}`).stall());
  const reply = await server.as("alice").send("/v1/recent", {});
  assertProblem(reply, 503, "unavailable");
  assert.equal(reply.headers["retry-after"], "1");
  held.forEach(({ outgoing }) => outgoing.destroy());
  await until("there is room again", () => isServed(server.as("alice")));
});

test("--max-rate counts each user's requests on every route, and refuses the rest", async (t) => {
  const server = await serve(scratch(t), "--max-rate", "1");
  const alice = server.as("alice");
  assert.equal((await alice.send("/mcp", PING)).status, 200);
  for (const reply of await Promise.all([alice.send("/v1/store", { text: "hello" }), alice.send("/mcp", PING)])) assertPast("--max-rate", reply);
  assert.ok(await isServed(server.as("bob")));
  assert.equal((await alice.send("/healthz")).status, 200);
});

test("--max-rate allows a minute's worth at once, and Retry-After is long enough", async (t) => {
  const alice = (await serve(scratch(t), "--max-rate", "20")).as("alice");
  const replies = await Promise.all(range(60).map(() => alice.send("/mcp", PING)));
  const waits = replies.flatMap(({ headers }) => headers["retry-after"] ?? []).map(Number);
  assert.ok(waits.length > 0 && waits.length <= 40, `${waits.length} were refused`);
  assert.ok(Math.max(...waits) <= 3);
  await sleep(Math.max(...waits) * 1000);
  assert.ok(await isServed(alice));
});

test("a client that sends all of a large body before it reads still gets its refusal", async (t) => {
  const server = await serve(scratch(t), "--max-queue", "1", "--idle-timeout", "1h");
  const alice = server.as("alice");
  (await alice.stall()).reply.catch(() => {});
  const [socket, body] = [await open(t, server), " ".repeat(4 << 20)];
  const head = `POST /v1/import HTTP/1.1\r\nhost: localhost\r\nauthorization: ${alice.authorization.authorization}\r\ncontent-length: ${body.length}\r\n\r\n`;
  assert.ifError(await new Promise((sent) => socket.write(head + body, sent)));
  assert.match(String(await once(socket, "data")), /^HTTP\/1.1 429/);
});

for (const [backEnd, fresh] of Object.entries({ SQLite: scratch, PostgreSQL: (t) => cluster.scratch(t) })) {
  test(`${backEnd}: past --max-stored nothing is added on any server, the rest works, and forgetting makes room`, async (t) => {
    const product = fresh(t);
    const start = () => serve(product, "--max-stored", "1", ...ALL_TOOLS);
    const [server, other] = [await start(), await start()];
    const alice = server.as("alice");
    const { memory: his } = await server.as("bob").call("store", { text: "I keep a wombat" });
    const { parcel } = await server.as("bob").call("sync_pack", { ids: [his.id] });
    const stored = await fillUp(alice);
    assert.ok(stored.length >= 15, `only ${stored.length} were taken`);

    const text = "I keep a quokka";
    for (const [path, body] of [
      ["/v1/store", { text }],
      ["/v1/correct", { id: stored[0].id, text }],
      ["/v1/import", jsonLines([{ text }])],
      ["/v1/sync_merge", { parcel }],
      [HELMDECK_ROUTES[0], { key: "pet", value: text }],
    ]) {
      for (const user of [alice, other.as("alice")]) {
        const reply = await user.send(path, body);
        assertProblem(reply, 507, "quota_exceeded");
        assert.match(reply.body.message, /--max-stored/);
        assert.equal(reply.headers["retry-after"], undefined);
      }
    }
    const mcp = await alice.mcp(t);
    for (const [tool, args] of Object.entries({ memory_store: { text }, store: { key: "pet", value: text }, memex_store: { text } })) {
      assert.match(JSON.stringify(await mcp.refused(tool, args)), /--max-stored/);
    }

    assert.equal((await server.as("bob").call("store", { text })).outcome, "stored");
    assert.notDeepEqual((await alice.call("recall", { query: "note" })).results, []);
    assert.equal((await alice.call("import?dry_run=true", jsonLines([{ text }]))).imported, 1);
    await alice.call("sync_merge", { parcel, dry_run: true });
    assert.deepEqual(ids(await alice.exported()), ids(stored));
    await alice.call("forget", { ids: ids(stored.slice(10)) });
    assert.equal((await alice.call("store", { text })).outcome, "stored");
    await until("the other server has room too", async () => (await other.as("alice").send("/v1/store", { text })).status === 200);
  });
}

test("a sync with a full server fails, but what was forgotten reaches it and makes room for the next", async (t) => {
  const [server, laptop] = [await serve(scratch(t), "--max-stored", "1"), scratch(t)];
  const alice = server.as("alice");
  const stored = await fillUp(alice);
  laptop.env.MEMORANDUM_TOKEN = jwt({ sub: "alice" });
  const sync = () => laptop.attempt(["sync", server.origin]);
  sync();
  const { memory } = laptop.json("store", "I keep a quokka");
  laptop.run("forget", "--yes", ...ids(stored.slice(10)));
  const { status, stdout } = sync();
  assert.equal(status, 1);
  assert.match(stdout, /--max-stored/);
  const held = async () => ids((await alice.exported()).filter(({ text }) => text));
  assert.deepEqual(await held(), ids(stored.slice(0, 10)));
  assert.equal(sync().status, 0);
  assert.ok((await held()).includes(memory.id));
});

test("--idle-timeout closes a connection whose client has stopped, wherever it stops", { concurrency: true }, async (t) => {
  const server = await serve(scratch(t), "--idle-timeout", "2s");
  /** Sends the start, and then perhaps a little more now and then, until the server closes the connection. */
  async function closing(t, start, { more = "", reads = true } = {}) {
    const socket = await open(t, server);
    if (reads) socket.resume();
    socket.write(start);
    const dribble = setInterval(() => socket.write(more), 100);
    await socket.ended.finally(() => clearInterval(dribble));
  }
  await Promise.all([
    t.test("before its first byte", (t) => closing(t, "")),
    t.test("in a header that never ends", (t) => closing(t, "GET / HTTP/1.1\r\nx: ", { more: "x" })),
    t.test("after a reply", (t) => closing(t, HEALTHZ)),
    t.test("with replies unread", (t) => closing(t, HEALTHZ.replace("healthz", "openapi.json").repeat(500), { more: "\r\n", reads: false })),
    t.test("in a body", async () => {
      const { outgoing, reply } = await server.as("alice").stall();
      outgoing.write(jsonLines(notes(1)));
      const refusal = await reply;
      assertProblem(refusal, 408, "invalid_input");
      assert.match(refusal.body.message, /--idle-timeout/);
      assert.deepEqual(await server.as("alice").exported(), []);
    }),
  ]);
});

test("--idle-timeout does not cut off a call that takes longer", async (t) => {
  const product = cluster.scratch(t);
  const server = await serve(product, "--idle-timeout", "2s");
  const release = await cluster.hold(product.database, "LOCK TABLE memorandum_namespaces");
  t.after(release);
  const slow = server.as("alice").call("store", { text: "I am patient" });
  await until("the call waits", () => product.sql("SELECT count(*) FROM pg_locks WHERE NOT granted") !== "0");
  await (await open(t, server)).resume().ended;
  await release();
  assert.equal((await slow).outcome, "stored");
});

test("1,030 idle connections under a soft limit of 1,024 files all stay open, and others are served", async (t) => {
  const server = await serve(withFiles(scratch(t), 1024, 2048), "--idle-timeout", "1h");
  const idle = await inBatches(CROWD, async () => (await open(t, server)).resume());
  assert.equal((await server.as("bob").call("store", { text: "I am served" })).outcome, "stored");
  assert.equal(idle.filter(({ closed }) => closed).length, 0);
});

test("under a hard limit of 1,024 files the longest idle are closed, the log says so, and others are served", async (t) => {
  const server = await serve(withFiles(scratch(t), 1024, 1024), "--idle-timeout", "1h");
  const upload = await server.as("alice").stall();
  const oldest = (await open(t, server)).resume();
  const idle = await inBatches(CROWD, async () => (await open(t, server)).resume());
  await oldest.ended;
  await until("it is logged", () => /files/.test(server.log()));

  // Each of them needs a sandbox, and the store its files.
  await Promise.all(range(8).map((n) => server.as(`user ${n}`).call("store", { text: "I am served" })));
  upload.outgoing.end(jsonLines(notes(1)));
  assert.equal((await upload.reply).body.imported, 1);
  assert.equal(idle.at(-1).closed, false);
});
