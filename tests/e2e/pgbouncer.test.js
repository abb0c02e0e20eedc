// Servers behind a real PgBouncer in transaction mode, where a session keeps nothing from one transaction to the next.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, before, test } from "node:test";

import { watchServer } from "../deadlines/watch.js";
import { PASSWORD, startCluster } from "./cluster.js";
import { range, texts, until } from "./evidence.js";
import { freePort, serve } from "./serving.js";

let cluster, bouncer, port;

before(async () => {
  [cluster, port] = [await startCluster(), await freePort()];
  const options = { ...cluster.options, env: { PATH: `${process.env.PATH}:/usr/sbin` } };
  const [major, minor] = execFileSync("pgbouncer", ["--version"], options).match(/\d+/g).map(Number);
  writeFileSync(join(cluster.folder, "users"), `"tester" "${PASSWORD}"\n`);
  writeFileSync(
    join(cluster.folder, "pgbouncer.ini"),
    `[databases]
* = host=127.0.0.1 port=${cluster.port}
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = ${port}
unix_socket_dir =
auth_type = scram-sha-256
auth_file = users
pool_mode = transaction
default_pool_size = 2
server_round_robin = 1
server_reset_query_always = 1
log_connections = 0
log_disconnections = 0
${major > 1 || minor >= 21 ? "max_prepared_statements = 0" : ""}
`,
  );
  let log = "";
  bouncer = spawn("pgbouncer", ["pgbouncer.ini"], options);
  bouncer.stderr.on("data", (chunk) => (log += chunk));
  watchServer("pgbouncer", bouncer, () => log);
  await until("PgBouncer listens", () => {
    assert.equal(bouncer.exitCode, null, "PgBouncer ended");
    return log.includes("process up");
  });
});

after(async () => {
  if (bouncer?.kill("SIGKILL")) await once(bouncer, "close");
  await cluster?.remove();
});

function pooled(t) {
  const product = cluster.scratch(t);
  product.env.MEMORANDUM_STORE = cluster.url(product.database, "127.0.0.1", port);
  return product;
}

test("two servers make the tables and serve many users at once, over two connections in all", async (t) => {
  const product = pooled(t);
  const servers = await Promise.all(range(2).map(() => serve(product, "--max-stored", "1")));
  async function use(name) {
    const [one, two] = servers.map((server) => server.as(name));
    await Promise.all([one, two].map((user, n) => user.call("store", { text: `${name} is in room ${n}`, key: "room" })));
    await one.call("store", { text: `${name} never eats meat` });
    assert.equal((await two.call("forget", { key: "room" })).deleted_ids.length, 2);
    assert.deepEqual(texts((await one.call("recall", { query: "meat" })).results), [`${name} never eats meat`]);
  }
  await Promise.all(range(8).map((n) => use(`user ${n}`)));
  assert.equal(product.sql("SELECT count(*) FROM memorandum_namespaces"), "8");
  for (const server of servers) assert.doesNotMatch(server.log(), /WARN|ERROR/);
});

test("the operator's commands work through it", (t) => {
  const product = pooled(t);
  for (const name of ["alice", "bob"]) product.run("--namespace", name, "store", `I am ${name}`);
  product.run("namespaces", "--erase", "bob", "--yes");
  product.run("encrypt", "--new-key-file", product.write("key", "01".repeat(32)));
  product.env.MEMORANDUM_KEY_FILE = product.path("key");
  assert.equal(product.json("--namespace", "alice", "maintain", "--verify").verified, 1);
  assert.deepEqual(texts(product.exported("--all-namespaces")), ["I am alice"]);
});
