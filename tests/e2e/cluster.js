// A real PostgreSQL of the test's own, on a free loopback port.
import assert from "node:assert/strict";
import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, chmodSync, chownSync, closeSync, existsSync, mkdtempSync, openSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";

import { watchServer } from "../deadlines/watch.js";
import { until } from "./evidence.js";
import { CACHE, scratch } from "./product.js";
import { freePort } from "./serving.js";
import { outcomeOf } from "./wire.js";

export const PASSWORD = "only-for-tests";

function programs() {
  const configured = spawnSync("pg_config", ["--bindir"], { encoding: "utf8" }).stdout?.trim();
  const folder = [configured, ...process.env.PATH.split(delimiter)].find((folder) => folder && existsSync(join(folder, "initdb")));
  assert.ok(folder, "these tests need PostgreSQL's programs: install the `postgresql` package, or put `initdb` on PATH");
  return folder;
}

/** PostgreSQL refuses to run as root. */
function owner() {
  if (process.getuid() !== 0) return {};
  const id = (flag) => Number(execFileSync("id", [flag, "nobody"]));
  return { uid: id("-u"), gid: id("-g") };
}

/** The caller must `remove` it. */
export async function startCluster() {
  const [bin, user, port] = [programs(), owner(), await freePort()];
  const folder = mkdtempSync(join(tmpdir(), "memorandum-postgres-"));
  if (user.uid) chownSync(folder, user.uid, user.gid);
  const options = { ...user, cwd: folder, env: { PATH: process.env.PATH, HOME: folder, PGPASSWORD: PASSWORD }, encoding: "utf8", stdio: "pipe" };
  const run = (program, ...words) => execFileSync(join(bin, program), words, options);
  const url = (database, host = "127.0.0.1", at = port) => `postgres://tester:${PASSWORD}@${host}:${at}/${database}`;
  const sql = (database, query) => run("psql", "-XAtq", "-c", query, url(database)).trim();

  appendFileSync(join(folder, "password"), PASSWORD);
  chmodSync(join(folder, "password"), 0o644);
  run("initdb", "-D", "data", "-U", "tester", "--pwfile=password", "--auth=scram-sha-256", "--no-sync", "--no-locale", "-E", "UTF8");
  const configure = (lines) => appendFileSync(join(folder, "data/postgresql.conf"), `${lines.join("\n")}\n`);
  configure([`port = ${port}`, "listen_addresses = '127.0.0.1'", "unix_socket_directories = ''"]);

  const log = () => (existsSync(join(folder, "log")) ? readFileSync(join(folder, "log"), "utf8") : "");
  let child, exited;
  let databases = 0;
  async function start() {
    // A pipe would fill, and stop the database, while this process waits for a command.
    const output = openSync(join(folder, "log"), "a");
    child = spawn(join(bin, "postgres"), ["-D", "data"], { ...options, stdio: ["ignore", output, output] });
    closeSync(output);
    watchServer("postgres", child, log);
    exited = once(child, "close");
    await until("PostgreSQL starts", () => {
      assert.equal(child.exitCode ?? child.signalCode, null, "PostgreSQL ended");
      return spawnSync(join(bin, "pg_isready"), ["-d", url("postgres")], options).status === 0;
    });
  }
  /** With no checkpoint, so that the next start recovers from the log. */
  async function crash() {
    child.kill("SIGQUIT");
    await exited;
  }
  await start();

  return {
    folder,
    port,
    bin,
    /** How to spawn a program as the cluster's owner, in its folder. */
    options,
    url,
    log,
    run,
    sql,
    start,
    crash,
    /** A scratch product whose store is a new database. It has its own home, and no default leads it to another server. */
    scratch(t) {
      const database = `store${++databases}`;
      sql("postgres", `CREATE DATABASE ${database}`);
      const product = scratch(t);
      Object.assign(product.env, { MEMORANDUM_STORE: url(database), HOME: product.folder, MEMORANDUM_CACHE_DIR: CACHE, PGHOST: "127.0.0.1", PGPORT: port });
      return { ...product, database, sql: (query) => sql(database, query) };
    },
    /** Opens a transaction that runs `statement`, and keeps its locks until the function that it gives is called. */
    async hold(database, statement) {
      const psql = spawn(join(bin, "psql"), ["-XAtq", "-v", "ON_ERROR_STOP=1", url(database)], options);
      const ended = outcomeOf(psql);
      psql.stdin.write(`BEGIN; ${statement}; SELECT 'held';\n`);
      const early = await Promise.race([once(psql.stdout, "data").then(() => undefined), ended]);
      assert.ok(!early, `psql ended: ${early?.stderr}`);
      return () => (psql.stdin.end(), ended);
    },
    /** Restarts it with further settings, and with further rules of access before its own. */
    async reconfigure(settings, rules) {
      const file = join(folder, "data/pg_hba.conf");
      writeFileSync(file, [...rules, readFileSync(file, "utf8")].join("\n"));
      configure(settings);
      await crash();
      await start();
    },
    async remove() {
      await crash();
      rmSync(folder, { recursive: true });
    },
  };
}
