// Servers that share a real PostgreSQL.
import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";

import { PASSWORD, startCluster } from "./cluster.js";
import { range, texts, until } from "./evidence.js";
import { assertProblem, serve } from "./serving.js";
import { outcomeOf } from "./wire.js";

/** The product's limits: the size of its pool, and the milliseconds that a call may take. */
const [CONNECTIONS, CALL_DEADLINE] = [16, 60_000];

let cluster;
before(async () => (cluster = await startCluster()));
after(() => cluster?.remove());

test("two servers start on an empty database together, and each sees what the other did", async (t) => {
  const product = cluster.scratch(t);
  const [one, two] = (await Promise.all([serve(product), serve(product)])).map((server) => server.as("alice"));
  const { id } = (await one.call("store", { text: "I live in Paris", key: "home" })).memory;
  await two.call("correct", { id, text: "I live in Lisbon" });
  assertProblem(await one.send("/v1/correct", { id, text: "I live in Rome" }), 409, "already_superseded");
  assert.deepEqual(texts((await one.call("recall", { query: "home" })).results), ["I live in Lisbon", "I live in Paris"]);
  await two.call("forget", { key: "home" });
  assert.deepEqual((await one.call("recall", { query: "home" })).results, []);

  await Promise.all([one, two].flatMap((user, u) => [1, 2, 3, 4, 5].map((n) => user.call("store", { text: `I am in room ${u}${n}`, key: "room" }))));
  assert.deepEqual((await one.call("health")).counts, { current: 1, superseded: 9, expired: 0, not_yet_valid: 0 });
});

test("with one server killed and the database crashed, every acknowledged write is there exactly once", async (t) => {
  const product = cluster.scratch(t);
  const servers = [await serve(product), await serve(product)];
  const acknowledged = [[], []];
  let [sent, writing] = [0, true];
  t.after(() => (writing = false));
  async function write(index) {
    while (writing) {
      const reply = await servers[index].as("alice").send("/v1/store", { text: `note ${sent++}` }).catch(() => undefined);
      if (reply?.status === 200) acknowledged[index].push(reply.body.memory);
      else if (reply) assertProblem(reply, 503, "unavailable");
      else await sleep(20);
    }
  }
  async function progress(...indexes) {
    const counts = acknowledged.map(({ length }) => length);
    await until("there are more writes", () => indexes.every((index) => acknowledged[index].length >= counts[index] + 15));
  }
  async function disturb() {
    await progress(0, 1);
    await servers[0].stop("SIGKILL");
    await progress(1);
    await cluster.crash();
    await cluster.start();
    servers[0] = await serve(product);
    await progress(0, 1);
    writing = false;
  }
  await Promise.all([disturb(), ...[0, 0, 0, 1, 1, 1].map(write)]);

  const rows = await servers[0].as("alice").exported();
  assert.deepEqual(await servers[1].as("alice").exported(), rows);
  assert.equal(new Set(texts(rows)).size, rows.length);
  for (const memory of acknowledged.flat()) {
    assert.deepEqual(rows.filter(({ text }) => text === memory.text), [memory]);
  }
  assert.equal(product.json("--namespace", "alice", "maintain", "--verify").dead_letter, 0);
});

test("a lost database is `unavailable`, then heals", async (t) => {
  const server = await serve(cluster.scratch(t));
  const alice = server.as("alice");
  await alice.call("store", { text: "before" });
  await cluster.crash();
  const asked = [alice.send("/v1/store", { text: "during" }), server.anonymous.send("/healthz"), server.as("bob").send("/v1/health", {})];
  const [refusal, healthz, health] = await Promise.all(asked).finally(cluster.start);
  assertProblem(refusal, 503, "unavailable");
  assert.equal(refusal.headers["retry-after"], "1");
  assert.deepEqual([healthz.status, healthz.body], [503, { status: "degraded" }]);
  assert.deepEqual([health.status, health.body.status], [200, "degraded"]);

  await until("the server is healthy", async () => (await server.anonymous.send("/healthz")).status === 200);
  await alice.call("store", { text: "after" });
  assert.deepEqual(texts(await alice.exported()), ["before", "after"]);
  assert.ok(!(refusal.text + health.text + server.log()).includes(PASSWORD));
});

test("a frozen database is `unavailable` by the deadline, however many connections are open, then heals", async (t) => {
  const product = cluster.scratch(t);
  const server = await serve(product);
  const alice = server.as("alice");
  await alice.call("store", { text: "before" });
  // Calls that wait together each open a connection, which the server then keeps.
  const release = await cluster.hold(product.database, "LOCK TABLE memorandum_settings");
  t.after(release);
  const crowd = range(CONNECTIONS).map((n) => server.as(`user${n}`).call("recent"));
  await until("they all wait", () => Number(product.sql("SELECT count(*) FROM pg_locks WHERE NOT granted")) >= CONNECTIONS);
  await release();
  await Promise.all(crowd);

  const postmaster = readFileSync(join(cluster.folder, "data/postmaster.pid"), "utf8").split("\n")[0];
  const backends = cluster.sql("postgres", `SELECT pid FROM pg_stat_activity WHERE datname = '${product.database}'`).split("\n");
  const signal = (name) => [postmaster, ...backends].forEach((pid) => process.kill(Number(pid), name));
  signal("SIGSTOP");
  const asked = Promise.all([alice.send("/v1/store", { text: "during" }), outcomeOf(product.start(["--json", "recall", "tea"]))]);
  const answers = await Promise.race([asked, sleep(CALL_DEADLINE, undefined, { ref: false })]).finally(() => signal("SIGCONT"));
  assert.ok(answers, "there was no answer by the deadline");
  const [refusal, { status, stdout }] = answers;
  assertProblem(refusal, 503, "unavailable");
  assert.deepEqual([status, JSON.parse(stdout).error], [1, "unavailable"]);

  await until("the server is healthy", async () => (await server.anonymous.send("/healthz")).status === 200);
  await alice.call("store", { text: "after" });
  assert.deepEqual(texts(await alice.exported()), ["before", "after"]);
});

test("a commit whose answer is lost is applied once, even when the client tries again", async (t) => {
  let [armed, lost] = [false, 0];
  const relay = createServer((near) => {
    const far = connect(cluster.port, "127.0.0.1");
    for (const socket of [near, far]) socket.setNoDelay().on("error", () => {}).on("close", () => [near, far].forEach((end) => end.destroy()));
    near.pipe(far);
    // Reads commit too.
    let hasWritten = false;
    far.on("data", (bytes) => {
      hasWritten ||= armed && bytes.includes("INSERT 0 ");
      if (!hasWritten || !bytes.includes("COMMIT\0")) return near.write(bytes);
      [armed, lost] = [false, lost + 1];
      near.destroy();
    });
  }).listen(0, "127.0.0.1");
  t.after(() => relay.close());
  await once(relay, "listening");
  const product = cluster.scratch(t);
  product.env.MEMORANDUM_STORE = cluster.url(product.database, "127.0.0.1", relay.address().port);
  const alice = (await serve(product)).as("alice");
  await alice.call("store", { text: "I live in Paris", key: "home" });

  armed = true;
  // The server reads back what happened, and so can answer.
  assert.equal((await alice.call("store", { text: "I live in Lisbon", key: "home" })).outcome, "replaced");
  assert.equal(lost, 1);
  assert.equal((await alice.call("store", { text: "I live in Lisbon", key: "home" })).outcome, "duplicate");
  assert.deepEqual(texts(await alice.exported()), ["I live in Paris", "I live in Lisbon"]);
});

test("a namespace whose write is stuck holds up no other", async (t) => {
  const product = cluster.scratch(t);
  const server = await serve(product);
  await server.as("alice").call("store", { text: "first" });
  const release = await cluster.hold(product.database, "UPDATE memorandum_namespaces SET next_due = NULL WHERE name = 'alice'");
  t.after(release);
  const stuck = server.as("alice").call("store", { text: "second" });
  await until("a write waits", () => product.sql("SELECT count(*) FROM pg_locks WHERE NOT granted") !== "0");
  assert.equal((await server.as("bob").call("store", { text: "meanwhile" })).outcome, "stored");
  await release();
  assert.equal((await stuck).outcome, "stored");
});

test("forgetting, expiry and erasing a namespace take the text out of the tables", async (t) => {
  const product = cluster.scratch(t);
  const holds = (word) => product.sql(`SELECT count(*) FROM memorandum_entries WHERE position('${word}' IN value) > 0`) !== "0";
  product.run("--namespace", "idle", "store", "I keep a quokka", "--ttl", "1s");
  assert.ok(holds("quokka"));
  const server = await serve(product);
  await server.as("alice").call("store", { text: "I keep a wombat", key: "pet" });
  await server.as("bob").call("store", { text: "I keep a parrot" });
  await server.as("alice").call("forget", { key: "pet" });
  await until("it is erased", () => !holds("quokka"));
  assert.deepEqual([holds("wombat"), holds("parrot")], [false, true]);

  product.run("namespaces", "--erase", "bob", "--yes");
  assert.equal(product.sql("SELECT count(*) FROM memorandum_entries WHERE namespace = 'bob'"), "0");
  assert.deepEqual(product.json("namespaces").namespaces, ["alice", "idle"]);
  assert.deepEqual(await server.as("bob").exported(), []);
});

test("a dump, and an export of all namespaces, each restore an equal store", async (t) => {
  const [product, restored, imported] = [cluster.scratch(t), cluster.scratch(t), cluster.scratch(t)];
  for (const name of ["alice", "bob"]) product.run("--namespace", name, "store", `I am ${name}`);
  const whole = product.run("export", "--all-namespaces");
  assert.match(whole, /I am alice[^]*I am bob/);
  const dump = join(cluster.folder, "backup.dump");
  cluster.run("pg_dump", "--format=custom", "--file", dump, product.env.MEMORANDUM_STORE);
  cluster.run("pg_restore", "--dbname", restored.env.MEMORANDUM_STORE, dump);
  assert.equal(restored.run("export", "--all-namespaces"), whole);
  imported.run("import", imported.write("all.jsonl", whole), "--all-namespaces");
  assert.equal(imported.run("export", "--all-namespaces"), whole);
});

test("a wrong password is refused, and no password is ever printed", (t) => {
  const product = cluster.scratch(t);
  assert.equal(product.json("health").store.location, `postgres://127.0.0.1:${cluster.port}/${product.database}`);
  assert.ok(!product.run("--help").includes(PASSWORD));
  const { status, stderr } = product.attempt(["--store", product.env.MEMORANDUM_STORE.replace(PASSWORD, "quokka"), "recent"]);
  assert.equal(status, 1);
  assert.match(stderr, /password authentication failed/);
  assert.doesNotMatch(stderr, /quokka/);
});
