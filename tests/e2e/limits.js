// The binary under caps on its memory and its processor time, and input that is far too large. It needs util-linux.
import assert from "node:assert/strict";
import { appendFileSync, readFileSync, statSync, truncateSync } from "node:fs";
import { pipeline } from "node:stream/promises";

import { scratch } from "./product.js";
import { outcomeOf } from "./wire.js";

export const MIB = 1 << 20;
const CAP = 208 * MIB;
/** Many times what any command here needs. A busy machine does not use them up, as it would a time on the clock. */
const CPU_SECONDS = 60;
/** So no process that holds such an input whole can pass. */
export const ENDLESS = CAP + 8 * MIB;
/** Leaves room for the rest of a request. */
export const NEARLY_A_REQUEST = 4 * MIB - 1024;
export const DIET = "I never eat meat";
export const TEA = "Ada likes tea";
const CORE = /Cpus_allowed_list:\s*(\d+)/.exec(readFileSync("/proc/self/status", "utf8"))[1];

/** The limit on data counts each thread's stack. So the process gets one core, for the same workers on every machine. */
const LAUNCHER = ["prlimit", `--data=${CAP}`, `--cpu=${CPU_SECONDS}`, "--core=0", "taskset", "-c", CORE];
/** Rust deadlocks, instead of aborting, if it runs out of memory while it prints a panic's backtrace. */
const RUST = { RUST_MIN_STACK: MIB, RUST_BACKTRACE: 0 };

export const repeated = (piece, bytes) => piece.repeat(Math.floor(bytes / piece.length));

export function* endless(before, piece, after = "") {
  const chunk = Buffer.from(repeated(piece, Math.max(MIB, piece.length)));
  yield before;
  for (let sent = 0; sent < ENDLESS; sent += chunk.length) yield chunk;
  yield after;
}

/** Adds zeros to a file, which take no room on the disk. */
export function lengthen(path, bytes) {
  appendFileSync(path, "");
  truncateSync(path, statSync(path).size + bytes);
}

/** A reader may refuse its input without waiting for the end. */
export async function feed(stream, chunks) {
  await pipeline(chunks, stream).catch((error) => assert.match(error.code, /EPIPE|ECONNRESET|PREMATURE_CLOSE|DESTROYED/));
}

/** A store with one memory in it, whose `start` and `attempt` are under the caps. So is what they leave in the background. */
export function capped(t, box = scratch(t)) {
  Object.assign(box.env, { TMPDIR: box.folder, XDG_DATA_HOME: box.path("data") });
  box.run("store", DIET, "--key", "diet");
  const [first] = box.exported();
  const start = (words) => box.start(words, { launcher: LAUNCHER, env: { ...box.env, ...RUST } });

  return {
    ...box,
    start,
    async attempt(words, input = "") {
      const child = start(words);
      const [outcome] = await Promise.all([outcomeOf(child), feed(child.stdin, typeof input === "string" ? [input] : input)]);
      assert.equal(outcome.signal, null, `it did not live under the caps: ${outcome.stderr.slice(0, 200)}`);
      return outcome;
    },
    /** What has been stored since, having checked that the first memory is as it was. */
    added() {
      const all = box.exported();
      assert.deepEqual(all.filter(({ id }) => id === first.id), [first]);
      return all.filter(({ id }) => id !== first.id);
    },
  };
}

/** The reply says why, and does not give the input back. */
export function assertReason(reply, reason) {
  assert.ok(reply.length < MIB / 4, `a refusal of ${reply.length} characters`);
  assert.match(reply, reason);
}

/** Runs a command under the caps, which must end with that status and say why. */
export async function assertEnds(box, words, input, expected, reason) {
  const { status, stdout, stderr } = await box.attempt(words, input);
  assertReason(stdout + stderr, reason);
  assert.equal(status, expected, stdout + stderr);
}
