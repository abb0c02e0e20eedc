// The scripted model: it makes the calls that it is told to, says its reply, and keeps what it was sent.
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";

/** Each run has a loopback of its own, so the port is always free. */
const PORT = 8099;
export const ORIGIN = `http://127.0.0.1:${PORT}`;
export const DUMMY_KEY = "dummy";
/** Enough to make each client compact its context, and not so many that it gives up. */
const FULL_TOKENS = 990_000;
const SLOW_MS = 5000;

/** Clients move a hook's text between roles and fields, so all of a request's strings count. */
function stringsIn(value) {
  if (typeof value === "string") return [value];
  return value && typeof value === "object" ? Object.values(value).flatMap(stringsIn) : [];
}

const event = (data) => `${data.type ? `event: ${data.type}\n` : ""}data: ${JSON.stringify(data)}\n\n`;

/**
 * Speaks a client's `api`. It makes `call` to one of our tools, or `calls` as that API spells them.
 * With `full`, it says that the context is full as it makes `call`.
 * With `slow`, a streamed reply takes a while, which lets the client finish what it does on the side.
 * Gives a list that grows by the text of each request.
 */
export async function serveModel(api, { call, calls = [], reply, full, slow }) {
  if (call) calls = api.callsFor(`memory_${call.tool}`, call.input);
  const requests = [];
  const server = createServer(async (request, response) => {
    if (request.method !== "POST" || !api.path.test(request.url)) return response.writeHead(404).end();
    requests.push(stringsIn(await json(request)).join("\n"));
    const next = calls.shift();
    const tokens = full && next && calls.length === 0 ? FULL_TOKENS : 10;
    const answer = api.answer({ url: request.url, id: randomUUID(), call: next, reply, tokens });
    if (slow && Array.isArray(answer)) await sleep(SLOW_MS);
    if (Array.isArray(answer)) response.setHeader("content-type", "text/event-stream").end(answer.map(event).join(""));
    else response.setHeader("content-type", "application/json").end(JSON.stringify(answer));
  });
  await once(server.listen(PORT, "127.0.0.1"), "listening");
  return requests;
}
