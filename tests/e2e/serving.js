// `memorandum serve` on a free loopback port, and its clients.
import assert from "node:assert/strict";
import { createHmac, generateKeyPairSync, sign } from "node:crypto";
import { once } from "node:events";
import { readdirSync } from "node:fs";
import { request } from "node:http";
import { createServer } from "node:net";

import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

import { minutes } from "../deadlines/processes.js";
import { watchServer } from "../deadlines/watch.js";
import { contentsOf, until } from "./evidence.js";
import { toolsOf } from "./product.js";

export const JWT_SECRET = "only for tests, and over 32 bytes long";
export const ALL_TOOLS = ["--tools", "native,memorious,memex,helmdeck"];
export const HELMDECK_ROUTES = ["store", "forget"].flatMap((name) => [
  `/api/v1/memory/${name}`,
  `/api/v1/packs/helmdeck.memory_${name}`,
  `/api/v1/packs/helmdeck.memory_${name}/v1`,
]);

export const seconds = () => Math.floor(Date.now() / 1000);
export const hmac = (secret, hash = "sha256") => (bytes) => createHmac(hash, secret).update(bytes).digest();
export const claimsOf = (token) => JSON.parse(Buffer.from(token.split(".")[1], "base64url"));
export const namespaceOf = async (user) => (await user.call("health")).namespace;
export const notes = (count) => Array.from({ length: count }, (_, n) => ({ text: `note ${n}` }));

export function keyPair(type, options, hash = "sha256") {
  const { publicKey, privateKey } = generateKeyPairSync(type, options);
  return {
    jwk: publicKey.export({ format: "jwk" }),
    pem: publicKey.export({ format: "pem", type: "spki" }),
    sign: (bytes) => sign(hash, bytes, { key: privateKey, dsaEncoding: "ieee-p1363" }),
  };
}

/** A token made without the product's help. A claim that is `undefined` is left out. */
export function jwt(claims, alg = "HS256", sign = hmac(JWT_SECRET), kid = undefined) {
  const signed = [{ alg, typ: "JWT", kid }, { iss: "memorandum", exp: seconds() + 3600, ...claims }]
    .map((part) => Buffer.from(JSON.stringify(part)).toString("base64url"))
    .join(".");
  return `${signed}.${sign(Buffer.from(signed)).toString("base64url")}`;
}

/** Whether the text is in the bytes of a file directly in the folder. */
export function onDisk(folder, text) {
  const files = readdirSync(folder, { withFileTypes: true }).filter((entry) => entry.isFile());
  return contentsOf(folder, files.map(({ name }) => name)).some((bytes) => bytes.includes(text));
}

export async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

/** A request whose body is still to be sent. Unlike `fetch`, it can carry any Host. */
export function begin(url, { method = "POST", headers } = {}) {
  const outgoing = request(url, { method, headers, agent: false });
  outgoing.setTimeout(minutes(5), () => outgoing.destroy(new Error(`no answer from ${url}`)));
  const reply = once(outgoing, "response").then(async ([response]) => {
    const text = Buffer.concat(await response.toArray()).toString();
    const isJson = response.headers["content-type"]?.startsWith("application/json");
    return { status: response.statusCode, headers: response.headers, text, body: isJson ? JSON.parse(text) : undefined };
  });
  return { outgoing, reply };
}

/** Calls to the server at `origin`, with the token if there is one. */
export function caller(origin, token) {
  const authorization = token === undefined ? {} : { authorization: `Bearer ${token}` };

  /** Gives `{status, headers, text, body}`, whatever the status. Without a body it is a GET. */
  function send(path, body, headers = {}) {
    const { outgoing, reply } = begin(origin + path, {
      method: body === undefined ? "GET" : "POST",
      headers: { "content-type": "application/json", accept: "application/json, text/event-stream", ...authorization, ...headers },
    });
    outgoing.end(typeof body === "object" ? JSON.stringify(body) : body);
    return reply;
  }

  async function succeed(path, body) {
    const reply = await send(path, body);
    assert.equal(reply.status, 200, `${path}: ${reply.text}`);
    return reply;
  }

  return {
    authorization,
    send,
    /** Begins an import, and waits until the server has either given it a place, and so asks for the body, or refused it. */
    async stall() {
      const upload = begin(`${origin}/v1/import`, { headers: { ...authorization, expect: "100-continue" } });
      const refusal = await Promise.race([once(upload.outgoing, "continue").then(() => undefined), upload.reply]);
      return { ...upload, refusal };
    },
    /** The result of a native operation that must succeed. */
    call: async (name, body = {}) => (await succeed(`/v1/${name}`, body)).body,
    exported: async () => (await succeed("/v1/export")).text.split("\n").filter(Boolean).map((line) => JSON.parse(line)),
    async mcp(t) {
      const client = new Client({ name: "e2e", version: "1" });
      t.after(() => client.close());
      await client.connect(new StreamableHTTPClientTransport(new URL("/mcp", origin), { requestInit: { headers: authorization } }));
      return toolsOf(client);
    },
  };
}

/** Starts a command that prints its address. */
export async function listening(product, words) {
  const child = product.start(words);
  const exited = once(child, "close");
  let log = "";
  watchServer(words[0], child, () => log);
  const link = await new Promise((resolve, reject) => {
    for (const stream of [child.stdout, child.stderr]) {
      stream.on("data", (chunk) => {
        const found = /(http:\/\/\S+)\n/.exec((log += chunk));
        if (found) resolve(new URL(found[1]));
      });
    }
    exited.then(() => reject(new Error(`${words[0]} ended: ${log}`)));
  });
  return {
    link,
    origin: link.origin,
    log: () => log,
    /** Gives the exit code. */
    async stop(signal = "SIGTERM") {
      child.kill(signal);
      return (await exited)[0];
    },
    anonymous: caller(link.origin),
    bearing: (token) => caller(link.origin, token),
    as: (sub) => caller(link.origin, jwt({ sub })),
  };
}

/** Starts `serve` on a scratch store, and waits until it is healthy. */
export async function serve(product, ...words) {
  product.env.MEMORANDUM_JWT_SECRET ??= JWT_SECRET;
  const server = await listening(product, ["serve", ...(words.includes("--listen") ? [] : ["--listen", "127.0.0.1:0"]), ...words]);
  await until("the server is healthy", async () => (await server.anonymous.send("/healthz")).status === 200);
  return server;
}

export function assertFails(product, words, reason, expected = 1) {
  const { status, stdout, stderr } = product.attempt(words, { timeout: 60_000 });
  assert.deepEqual([status, stdout], [expected, ""], stderr);
  assert.match(stderr, reason);
}

export function assertProblem(reply, status, error) {
  assert.deepEqual([reply.status, reply.body?.error], [status, error], reply.text);
  assert.match(reply.body.message, /\w/);
}
