// A store on each back end, seen from outside the product.
//
// Each is a scratch product with these further methods:
// - `reset` makes it the fixture that 1.0.0 wrote.
// - `writes` gives signs of writing. One that was not there before means that a commit has begun.
// - `bytes` gives all that forgetting promises to clear.
// - `settle` waits until a process that was killed can change it no more.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { cpSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { gunzipSync } from "node:zlib";

import { startCluster } from "../e2e/cluster.js";
import { contentsOf, filesOf } from "../e2e/evidence.js";
import { scratch } from "../e2e/product.js";

export const fixture = (name) => fileURLToPath(new URL(`../fixtures/format-1/${name}`, import.meta.url));

/** The paths of the files below a folder, from which the product may be removing some. */
export function namesIn(folder) {
  try {
    const entries = readdirSync(folder, { withFileTypes: true });
    return entries.flatMap((it) => (it.isDirectory() ? namesIn(join(folder, it.name)) : join(folder, it.name)));
  } catch (error) {
    if (error.code === "ENOENT") return [];
    throw error;
  }
}

export const bytesIn = (folder) => contentsOf("/", namesIn(folder));

function apart(box, cache) {
  Object.assign(box.env, { MEMORANDUM_CACHE_DIR: cache, XDG_DATA_HOME: box.path("data") });
  return { ...box, settle() {} };
}

function inSqlite(t, cache) {
  const box = apart(scratch(t), cache);
  return {
    ...box,
    reset() {
      for (const ending of ["-wal", "-shm"]) rmSync(box.path(`store.db${ending}`), { force: true });
      cpSync(fixture("plain.sqlite3"), box.path("store.db"));
    },
    writes: () => [statSync(box.path("store.db-wal"), { throwIfNoEntry: false })?.size].filter(Boolean),
    bytes: () => filesOf(box),
  };
}

function inFolder(t, cache) {
  const box = apart(scratch(t), cache);
  const folder = (box.env.MEMORANDUM_STORE = box.path("store"));
  return {
    ...box,
    reset() {
      rmSync(folder, { recursive: true, force: true });
      cpSync(fixture("folder"), folder, { recursive: true });
    },
    writes: () => namesIn(folder),
    bytes: () => bytesIn(folder),
  };
}

/** Asks one psql again and again, as starting one takes longer than a commit. Each query must give one line. */
function session(t, url) {
  const psql = spawn("psql", ["-XAtq", "-v", "ON_ERROR_STOP=1", url], { stdio: ["pipe", "pipe", "inherit"] });
  t.after(() => psql.kill());
  const lines = createInterface({ input: psql.stdout })[Symbol.asyncIterator]();
  return async (query) => {
    psql.stdin.write(`${query};\n`);
    return (await lines.next()).value ?? assert.fail(`psql ended at: ${query}`);
  };
}

/** PostgreSQL keeps old rows in its files, so only the live ones count as its bytes. */
async function inPostgres(t, cache) {
  const cluster = await startCluster();
  const box = apart(cluster.scratch(t), cache);
  const url = cluster.url(box.database);
  const ask = session(t, url);
  t.after(() => cluster.remove());
  writeFileSync(join(cluster.folder, "dump.sql"), gunzipSync(readFileSync(fixture("postgres.sql.gz"))));
  cluster.run("psql", "-X", "-v", "ON_ERROR_STOP=1", "-f", "dump.sql", url);
  const tables = ["memorandum_namespaces", "memorandum_entries"];
  for (const table of tables) box.sql(`CREATE TABLE first_${table} AS TABLE ${table}`);
  const others = "FROM pg_stat_activity WHERE backend_type = 'client backend' AND pid <> pg_backend_pid()";
  const restore = tables.map((table) => `DELETE FROM ${table}; INSERT INTO ${table} TABLE first_${table};`);
  const signs = `SELECT revision::text FROM memorandum_namespaces UNION SELECT backend_xid::text ${others}`;
  return {
    ...box,
    reset: () => ask(`${restore.join("")} SELECT 1`),
    writes: async () => (await ask(`SELECT array_to_string(ARRAY(${signs}), ' ')`)).split(" "),
    bytes: async () => [Buffer.from(await ask("SELECT encode(string_agg(value, ''), 'hex') FROM memorandum_entries"), "hex")],
    async settle() {
      while ((await ask(`SELECT count(*) ${others}`)) !== "0") await sleep(1);
    },
  };
}

export const STORES = { sqlite: inSqlite, folder: inFolder, postgres: inPostgres };
