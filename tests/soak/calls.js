// Tool calls that are sent to `memorandum mcp` all at once, and the replies that it wrote before it ended.
import assert from "node:assert/strict";

import { jsonLines } from "../e2e/evidence.js";

const HANDSHAKE = [
  { id: "hello", method: "initialize", params: { protocolVersion: "2025-11-25", capabilities: {}, clientInfo: { name: "soak", version: "1" } } },
  { method: "notifications/initialized" },
];

/** Each call is a tool's name and its arguments. */
export function inputFor(calls) {
  const requests = calls.map(([name, args], id) => ({ id, method: "tools/call", params: { name, arguments: args } }));
  return jsonLines([...HANDSHAKE, ...requests].map((message) => ({ jsonrpc: "2.0", ...message })));
}

/** Kills the server among the calls. Tells for each whether it was acknowledged. */
export async function killAmong(killer, store, calls) {
  const { died, stdout } = await killer.run(store, ["mcp"], { input: inputFor(calls) });
  const replies = stdout.split("\n").slice(0, -1).map((line) => JSON.parse(line));
  for (const reply of replies) assert.ok(reply.result && !reply.result.isError, JSON.stringify(reply));
  const answered = calls.map((_, n) => replies.some(({ id }) => id === n));
  if (died) killer.landed(answered.includes(false));
  else assert.ok(!answered.includes(false), "the server ended, and left a call unanswered");
  return answered;
}
