// `memorandum serve --resource`: an OAuth resource server, as the MCP specification has it.
import assert from "node:assert/strict";
import { test } from "node:test";

import { auth, UnauthorizedError } from "@modelcontextprotocol/sdk/client/auth.js";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

import { range, texts, until } from "./evidence.js";
import { scratch, toolsOf } from "./product.js";
import { person, READ, site, startProvider, WRITE } from "./provider.js";
import { ALL_TOOLS, assertFails, assertProblem, claimsOf, freePort, HELMDECK_ROUTES, hmac, jwt, JWT_SECRET, keyPair, listening, namespaceOf, seconds, serve } from "./serving.js";

const METADATA = "/.well-known/oauth-protected-resource";
/** Only ever a name in tokens and headers. */
const PUBLIC = "https://memory.example/team/mcp";

const statusOf = async (user) => (await user.send("/v1/recent", {})).status;
const forged = (token, kid) => jwt(claimsOf(token), "ES256", keyPair("ec", { namedCurve: "P-256" }).sign, kid);
const toolCall = (name, args = {}) => ({ jsonrpc: "2.0", id: 1, method: "tools/call", params: { name, arguments: args } });

/** The parameters of a reply's challenge. */
function challengeOf({ headers: { "www-authenticate": challenge } }) {
  assert.match(challenge, /^Bearer \w+="[^"]*"(, \w+="[^"]*")*$/);
  return Object.fromEntries([...challenge.matchAll(/(\w+)="([^"]*)"/g)].map(([, name, value]) => [name, value]));
}

/** A server that clients reach at its `resource`, and that trusts a real provider. */
async function serveWith(provider, product) {
  const address = `127.0.0.1:${await freePort()}`;
  const resource = `http://${address}/mcp`;
  const server = await listening(product, ["serve", "--listen", address, "--resource", resource, "--issuer", provider.issuer]);
  return { ...server, resource };
}

/** Connects the SDK's client, which the first 401 sends to sign in. */
async function signIn(t, { resource }, authProvider) {
  const [first, transport] = range(2).map(() => new StreamableHTTPClientTransport(new URL(resource), { authProvider }));
  const client = new Client({ name: "e2e", version: "1" });
  t.after(() => client.close());
  await assert.rejects(client.connect(first), UnauthorizedError);
  await first.finishAuth(authProvider.code);
  await client.connect(transport);
  return { ...(await toolsOf(client)), transport };
}

/** Signs in for a resource without calling it, and gives the token. */
async function tokenFor(resource, { issuer }) {
  const authorizationServerUrl = issuer;
  const resourceMetadata = { resource, scopes_supported: [READ, WRITE] };
  const alice = { ...person("alice"), discoveryState: () => ({ authorizationServerUrl, resourceMetadata }) };
  await auth(alice, { serverUrl: resource });
  await auth(alice, { serverUrl: resource, authorizationCode: alice.code });
  return alice.tokens().access_token;
}

/** An issuer that is only its documents, for what a real provider would not sign or publish. */
async function paperIssuer(t, { path = "", discovery = "/.well-known/openid-configuration", ...changes } = {}) {
  const key = keyPair("ec", { namedCurve: "P-256" });
  const requests = [];
  const origin = await site(t, ({ url }, response) => {
    requests.push(url);
    const documents = { [discovery]: { issuer, jwks_uri: `${origin}/keys`, ...changes }, "/keys": { keys: [{ ...key.jwk, kid: "first" }] } };
    response.writeHead(url in documents ? 200 : 404, { "content-type": "application/json" }).end(JSON.stringify(documents[url]));
  });
  const issuer = origin + path;
  return {
    issuer,
    key,
    requests,
    words: ["--resource", PUBLIC, "--issuer", issuer],
    token: (claims) => jwt({ iss: issuer, aud: PUBLIC, sub: "alice", scope: WRITE, ...claims }, "ES256", key.sign, "first"),
  };
}

test("an MCP client that knows only the server's address signs in, and each person has their own memories", async (t) => {
  const [provider, product] = [await startProvider(t), scratch(t)];
  const server = await serveWith(provider, product);
  const alice = person("alice");
  const [hers, his] = [await signIn(t, server, alice), await signIn(t, server, person("bob"))];
  const { iss, aud, scope } = claimsOf(alice.tokens().access_token);
  assert.deepEqual([iss, aud, scope], [provider.issuer, server.resource, `${READ} ${WRITE}`]);

  await hers.call("memory_store", { text: "I never eat meat" });
  assert.deepEqual(texts((await hers.call("memory_recall", { query: "diet" })).results), ["I never eat meat"]);
  assert.deepEqual((await his.call("memory_recall", { query: "diet" })).results, []);
  assert.deepEqual(texts(await server.bearing(alice.tokens().access_token).exported()), ["I never eat meat"]);
  assert.deepEqual(product.json("namespaces").namespaces, ["alice"]);
  // This server has no shared secret.
  assertProblem(await server.as("alice").send("/v1/recent", {}), 401, "invalid_token");
});

test("a client that may only read steps up when it first writes", async (t) => {
  const server = await serveWith(await startProvider(t), scratch(t));
  const alice = person("alice", [READ]);
  const mcp = await signIn(t, server, alice);
  assert.equal(claimsOf(alice.tokens().access_token).scope, READ);
  assert.deepEqual((await mcp.call("memory_recent")).results, []);

  alice.allows = [READ, WRITE];
  await assert.rejects(mcp.call("memory_store", { text: "I live in Paris" }), UnauthorizedError);
  await mcp.transport.finishAuth(alice.code);
  await mcp.call("memory_store", { text: "I live in Lisbon" });
  assert.deepEqual(texts((await mcp.call("memory_recent")).results), ["I live in Lisbon"]);
});

test("the provider's token for another resource is refused", async (t) => {
  const provider = await startProvider(t);
  const server = await serveWith(provider, scratch(t));
  assert.equal(await statusOf(server.bearing(await tokenFor(server.resource, provider))), 200);
  const reply = await server.bearing(await tokenFor(`${server.origin}/mail`, provider)).send("/v1/recent", {});
  assertProblem(reply, 401, "invalid_token");
  assert.equal(challengeOf(reply).error, "invalid_token");
});

test("a rotated key is fetched without a restart, and the old one then opens nothing", async (t) => {
  const provider = await startProvider(t);
  const server = await serveWith(provider, scratch(t));
  const before = server.bearing(await tokenFor(server.resource, provider));
  assert.equal(await statusOf(before), 200);
  provider.rotate();
  const after = server.bearing(await tokenFor(server.resource, provider));
  await until("the new key is taken", async () => (await statusOf(after)) === 200);
  assert.equal(await statusOf(before), 401);
});

test("with the issuer down it starts, answers 503 until it has keys, and then keeps them", async (t) => {
  const [provider, product] = [await startProvider(t), scratch(t)];
  const token = await tokenFor(PUBLIC, provider);
  provider.isDown = true;
  product.env.MEMORANDUM_JWT_SECRET = JWT_SECRET;
  const server = await listening(product, ["serve", "--listen", "127.0.0.1:0", "--resource", PUBLIC, "--issuer", provider.issuer]);
  const refusal = await server.bearing(token).send("/v1/recent", {});
  assertProblem(refusal, 503, "unavailable");
  assert.ok(refusal.headers["retry-after"] > 0);
  assert.equal(await statusOf(server.as("alice")), 200);

  provider.isDown = false;
  await until("it has the keys", async () => (await statusOf(server.bearing(token))) === 200);
  provider.isDown = true;
  const logged = server.log().length;
  const stranger = server.bearing(forged(token, "unknown"));
  await until("it has failed to fetch them again", async () => (await statusOf(stranger)) !== 200 && server.log().length > logged);
  assert.equal(await statusOf(server.bearing(token)), 200);
});

test("the metadata is public, under the resource's own name too, and every 401 leads to it", async (t) => {
  const { issuer, words } = await paperIssuer(t);
  const server = await serve(scratch(t), ...words);
  for (const path of [METADATA, `${METADATA}/team/mcp`]) {
    const { body } = await server.anonymous.send(path, undefined, { host: "memory.example" });
    assert.deepEqual([body.resource, body.authorization_servers, body.scopes_supported], [PUBLIC, [issuer], [READ, WRITE]]);
  }
  assertProblem(await server.anonymous.send(`${METADATA}/other`), 404, "not_found");

  const challenge = { realm: "memorandum", resource_metadata: `https://memory.example${METADATA}/team/mcp`, scope: `${READ} ${WRITE}` };
  for (const path of ["/mcp", "/v1/recent", HELMDECK_ROUTES[0]]) {
    assert.deepEqual(challengeOf(await server.anonymous.send(path, {})), challenge);
    assert.deepEqual(challengeOf(await server.bearing("wrong").send(path, {})), { ...challenge, error: "invalid_token" });
  }
  assertProblem(await (await serve(scratch(t))).anonymous.send(METADATA), 404, "not_found");
});

test("`scope` or `scp`, as a string or a list, decides what a token may do", async (t) => {
  const { token, words } = await paperIssuer(t);
  const server = await serve(scratch(t), ...words);
  for (const [claims, expected] of [
    [{ scope: `openid ${WRITE}` }, [200, 200]],
    [{ scope: [READ, WRITE] }, [200, 200]],
    [{ scp: `${READ} ${WRITE}` }, [200, 200]],
    [{ scope: WRITE, scp: [WRITE] }, [200, 200]],
    [{ scope: READ }, [200, 403]],
    [{ scp: [READ] }, [200, 403]],
    [{ scope: WRITE, read_only: true }, [200, 403]],
    [{ scope: `${WRITE}r not:${READ} MEMORY:READ` }, [403, 403]],
    [{}, [403, 403]],
  ]) {
    const user = server.bearing(token({ scope: undefined, ...claims }));
    assert.deepEqual([await statusOf(user), (await user.send("/v1/store", { text: "hello" })).status], expected, JSON.stringify(claims));
  }
});

test("every route and tool that writes asks a reader for the scope, and writes nothing", async (t) => {
  const { token, words } = await paperIssuer(t);
  const server = await serve(scratch(t), ...words, ...ALL_TOOLS);
  const { memory } = await server.bearing(token()).call("store", { text: "I never eat meat", key: "diet" });
  const reader = server.bearing(token({ scope: READ }));
  const writers = (await reader.mcp(t)).tools.filter(({ annotations }) => !annotations.readOnlyHint);
  assert.equal(writers.length, 9);
  const routes = ["store", "correct", "forget", "import", "supersede", "keep_both", "keep", "forget_conversations", "sync_merge"].map((name) => `/v1/${name}`);
  for (const [path, body] of [...[...routes, ...HELMDECK_ROUTES].map((path) => [path, { key: "diet" }]), ...writers.map(({ name }) => ["/mcp", toolCall(name, { key: "diet" })])]) {
    const reply = await reader.send(path, body);
    assertProblem(reply, 403, "insufficient_scope");
    const { error, scope, resource_metadata } = challengeOf(reply);
    assert.deepEqual([error, scope.split(" ").includes(WRITE), resource_metadata], ["insufficient_scope", true, `https://memory.example${METADATA}/team/mcp`]);
  }
  assert.deepEqual(await reader.exported(), [memory]);
});

test("tokens of `memorandum token` work beside the provider's, and neither can pass for the other", async (t) => {
  const [{ issuer, key, token, words }, product] = [await paperIssuer(t), scratch(t)];
  const server = await serve(product, ...words);
  await server.bearing(token()).call("store", { text: "I never eat meat" });
  await server.bearing(product.json("token", "alice").token).call("store", { text: "I live in Paris" });
  const reader = server.bearing(product.json("token", "alice", "--read-only").token);
  assert.deepEqual(texts(await reader.exported()), ["I never eat meat", "I live in Paris"]);
  assertProblem(await reader.send("/v1/store", { text: "hello" }), 403, "forbidden");

  const claims = { iss: issuer, aud: PUBLIC, sub: "alice", scope: WRITE };
  for (const [name, wrong] of Object.entries({
    "the secret, in the provider's name": jwt(claims),
    "the public key as a secret": jwt(claims, "HS256", hmac(key.pem), "first"),
    "the provider's key, in our name": token({ iss: "memorandum" }),
    unsigned: jwt(claims, "none", () => Buffer.alloc(0), "first"),
    expired: token({ exp: seconds() - 2 }),
    "no audience": token({ aud: undefined }),
    "the operator's namespace": token({ sub: "default" }),
  })) {
    assert.equal(await statusOf(server.bearing(wrong)), 401, name);
  }
});

test("--audience replaces the resource as the audience", async (t) => {
  const { token, words } = await paperIssuer(t);
  const server = await serve(scratch(t), ...words, "--audience", "memory");
  assert.deepEqual([await statusOf(server.bearing(token({ aud: "memory" }))), await statusOf(server.bearing(token()))], [200, 401]);
});

test("a resource with no path is the audience with or without a final slash", async (t) => {
  const { issuer, token } = await paperIssuer(t);
  const server = await serve(scratch(t), "--resource", "https://memory.example", "--issuer", issuer);
  for (const aud of ["https://memory.example", "https://memory.example/"]) assert.equal(await statusOf(server.bearing(token({ aud }))), 200);
  assert.equal(challengeOf(await server.anonymous.send("/mcp", {})).resource_metadata, `https://memory.example${METADATA}`);
});

test("unknown keys make it ask the issuer at most once in five seconds", async (t) => {
  const { token, words, requests } = await paperIssuer(t);
  const start = performance.now();
  const server = await serve(scratch(t), ...words);
  const fetches = () => requests.filter((path) => path === "/keys").length;
  await until("it has asked twice more", async () => {
    await Promise.all(range(4).map((n) => statusOf(server.bearing(forged(token(), `unknown ${n}`)))));
    return fetches() > 2;
  });
  // The one at the start does not count.
  assert.ok(fetches() <= 2 + (performance.now() - start) / 5000, `${fetches()} fetches`);
});

for (const [path, discovery] of [
  ["/", "/.well-known/openid-configuration"],
  ["/team", "/.well-known/oauth-authorization-server/team"],
  ["/team", "/team/.well-known/openid-configuration"],
]) {
  test(`the keys of an issuer at ${path} are found through ${discovery}`, async (t) => {
    const { token, words } = await paperIssuer(t, { path, discovery });
    assert.equal(await namespaceOf((await serve(scratch(t), ...words)).bearing(token())), "alice");
  });
}

test("a document that names another issuer gives no keys", async (t) => {
  const { token, words, requests } = await paperIssuer(t, { issuer: "https://other.example" });
  const server = await listening(scratch(t), ["serve", "--listen", "127.0.0.1:0", ...words]);
  assertProblem(await server.bearing(token()).send("/v1/recent", {}), 503, "unavailable");
  assert.ok(requests.length > 0 && !requests.includes("/keys"));
  assert.match(server.log(), /other\.example/);
});

test("it does not start with an address that is not https, or with no issuer", async (t) => {
  const [{ issuer }, product] = [await paperIssuer(t), scratch(t)];
  const start = (...words) => ["serve", "--listen", "127.0.0.1:0", "--resource", ...words];
  assertFails(product, start("http://memory.example/mcp", "--issuer", issuer), /https/, 2);
  // Not a loopback address, though if the check broke it would still lead to this test's issuer.
  assertFails(product, start(PUBLIC, "--issuer", issuer.replace("127.0.0.1", "0.0.0.0")), /https/);
  assertFails(product, start(PUBLIC), /--issuer/);
});
