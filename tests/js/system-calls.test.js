// What a kill cannot show: that a write is synced before it is acknowledged, and that nothing reaches for the network.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { once } from "node:events";
import { readFileSync, realpathSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { test } from "node:test";
import { promisify } from "node:util";
import { invoke } from "./hosts/stock.js";
import { built, scratch } from "./rig/paths.js";

/** The system calls of what `run` starts under the launcher that it is given, with paths for descriptors. */
async function trace(run) {
  const log = join(scratch(), "trace");
  await run(["strace", "-f", "-y", "-qq", "-o", log, "-e", "trace=%network,/write,/sync,/^link,/^rename"]);
  return readFileSync(log, "utf8").split("\n");
}

function binary([strace, ...options], ...words) {
  const running = promisify(execFile)(strace, [...options, built("dist/memorandum"), ...words]);
  running.child.stdin.end('{"text":"I like figs"}\n');
  return running;
}

const usesNetwork = (calls) => calls.some((call) => call.includes("AF_INET"));

function assertSyncedBeforeTheReply(calls, folder) {
  const reply = calls.findIndex((call) => call.includes(" write(1<"));
  assert.ok(reply > 0);
  const [changed, unsynced] = [new Set(), new Set()];
  for (const call of calls.slice(0, reply)) {
    const [, name, path] = /^\d+ +(\w+)\(\d+<([^>]+)>/.exec(call) ?? [];
    // SQLite rebuilds the log's index after a crash.
    if (!path?.startsWith(folder) || path.endsWith("-shm")) continue;
    if (name.includes("sync")) unsynced.delete(path);
    else for (const paths of [changed, unsynced]) paths.add(path);
  }
  assert.ok(changed.size > 0);
  assert.deepEqual([...unsynced], []);
}

test("the binary syncs each write before it replies, and opens no socket", async () => {
  const folder = realpathSync(scratch());
  for (const words of [["store", "I like tea"], ["store", "I like jazz", "--key", "music"], ["import", "-"]]) {
    const calls = await trace((launcher) => binary(launcher, "--store", join(folder, "store.db"), ...words));
    assertSyncedBeforeTheReply(calls, folder);
    assert.equal(usesNetwork(calls), false);
  }
});

test("a run of the stock CLI syncs its files and their folders before it replies", async () => {
  const folder = realpathSync(scratch());
  for (const call of ['store({text: "I like tea"})', 'store({text: "I like jazz", key: "music"})', 'forget({key: "music"})']) {
    assertSyncedBeforeTheReply(await trace((launcher) => invoke(folder, call, launcher)), folder);
  }
});

test("a connection to a database does show in a trace", async (t) => {
  const server = createServer((socket) => socket.destroy()).listen(0, "127.0.0.1");
  t.after(() => server.close());
  await once(server, "listening");
  const url = `postgres://tester:none@127.0.0.1:${server.address().port}/none`;
  assert.ok(usesNetwork(await trace((launcher) => assert.rejects(binary(launcher, "--store", url, "recent")))));
});
