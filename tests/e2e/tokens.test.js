// Who `memorandum serve` lets in.
import assert from "node:assert/strict";
import { test } from "node:test";

import { texts, until } from "./evidence.js";
import { scratch } from "./product.js";
import { ALL_TOOLS, assertFails, assertProblem, claimsOf, HELMDECK_ROUTES, hmac, jwt, JWT_SECRET, keyPair, namespaceOf, seconds, serve } from "./serving.js";

async function assertRefused(server, tokens) {
  const outcomes = {};
  for (const [name, token] of Object.entries(tokens)) {
    const { status, body, headers } = await server.bearing(token).send("/v1/store", { text: "let in" });
    outcomes[name] = [status, body.error, headers["www-authenticate"]];
  }
  const refusal = [401, "invalid_token", 'Bearer realm="memorandum", error="invalid_token"'];
  assert.deepEqual(outcomes, Object.fromEntries(Object.keys(tokens).map((name) => [name, refusal])));
}

test("`token` mints what `serve` takes, and the subject is the namespace", async (t) => {
  const product = scratch(t);
  const server = await serve(product);
  const token = product.run("token", "zoë@example.com", "--ttl", "2h").trim();
  const { iat, ...claims } = claimsOf(token);
  assert.deepEqual(claims, { iss: "memorandum", sub: "zoë@example.com", exp: iat + 7200 });
  await server.bearing(token).call("store", { text: "I never eat meat" });
  assert.deepEqual(texts(product.exported("--namespace", "zoë@example.com")), ["I never eat meat"]);
  assert.equal((await server.anonymous.send("/v1/recent", {}, { authorization: `bearer ${token}` })).body.results.length, 1);

  assertFails(product, ["token", "default"], /operator's own/);
  for (const subject of [" ", "a\nb", "a".repeat(513)]) assertFails(product, ["token", subject], /subject|namespace/);
});

test("a token that is wrong in any one way gets 401, and writes nothing", async (t) => {
  const product = scratch(t);
  const server = await serve(product);
  const sub = "alice";
  assert.equal(await namespaceOf(server.bearing(jwt({ sub }))), sub);
  await assertRefused(server, {
    expired: jwt({ sub, exp: seconds() - 2 }),
    "without an expiry": jwt({ sub, exp: undefined }),
    "not yet valid": jwt({ sub, nbf: seconds() + 600 }),
    unsigned: jwt({ sub }, "none", () => Buffer.alloc(0)),
    "without its signature": jwt({ sub }).replace(/[^.]+$/, ""),
    "with another's signature": jwt({ sub }, "HS256", () => Buffer.from(jwt({ sub: "bob" }).split(".")[2], "base64url")),
    "of another secret": jwt({ sub }, "HS256", hmac(`${JWT_SECRET}!`)),
    HS512: jwt({ sub }, "HS512", hmac(JWT_SECRET, "sha512")),
    ES256: jwt({ sub }, "ES256", keyPair("ec", { namedCurve: "P-256" }).sign),
    "of another issuer": jwt({ sub, iss: "helmdeck" }),
    "without an issuer": jwt({ sub, iss: undefined }),
    "without a subject": jwt({}),
    "with an empty subject": jwt({ sub: "" }),
    "with a number for a subject": jwt({ sub: 7 }),
    "with a subject that cannot be a namespace": jwt({ sub: "a\0b" }),
    "for the operator's namespace": jwt({ sub: "default" }),
    "unclear about being read-only": jwt({ sub, read_only: "true" }),
    "not a JWT": "hello",
  });
  assert.deepEqual(product.json("namespaces").namespaces, []);
});

test("every route to memories needs a bearer token", async (t) => {
  const server = await serve(scratch(t));
  const { paths } = (await server.anonymous.send("/openapi.json")).body;
  for (const path of [...Object.keys(paths), ...HELMDECK_ROUTES, "/mcp"]) {
    const reply = await server.anonymous.send(`${path}?access_token=${jwt({ sub: "alice" })}`, {});
    assertProblem(reply, 401, "missing_bearer");
    assert.equal(reply.headers["www-authenticate"], 'Bearer realm="memorandum"');
    assertProblem(await server.bearing("wrong").send(path, {}), 401, "invalid_token");
  }
  assertProblem(await server.anonymous.send("/v1/export"), 401, "missing_bearer");
  assertProblem(await server.anonymous.send("/v1/recent", {}, { authorization: `Basic ${jwt({ sub: "alice" })}` }), 401, "missing_bearer");
});

test("a server trusts its one issuer, and its audience", async (t) => {
  const product = scratch(t);
  const trust = ["--issuer", "helmdeck", "--audience", "memory"];
  const server = await serve(product, ...trust);
  assert.equal(await namespaceOf(server.bearing(product.json("token", "alice", ...trust).token)), "alice");
  await assertRefused(server, {
    "the default issuer": jwt({ sub: "alice", aud: "memory" }),
    "another audience": jwt({ sub: "alice", iss: "helmdeck", aud: "mail" }),
    "no audience": jwt({ sub: "alice", iss: "helmdeck" }),
  });
});

test("an identity provider's RSA, EC and Ed25519 keys are taken from a JWKS file, and nothing else is", async (t) => {
  const product = scratch(t);
  const keys = {
    RS256: keyPair("rsa", { modulusLength: 2048 }),
    ES256: keyPair("ec", { namedCurve: "P-256" }),
    ES384: keyPair("ec", { namedCurve: "P-384" }, "sha384"),
    EdDSA: keyPair("ed25519", {}, null),
  };
  const [stranger, encrypting] = [1, 2].map(() => keyPair("rsa", { modulusLength: 2048 }));
  const set = [
    { ...encrypting.jwk, use: "enc", alg: "RSA-OAEP" },
    { kty: "oct", k: Buffer.from(JWT_SECRET).toString("base64url") },
    ...Object.entries(keys).map(([alg, { jwk }]) => ({ ...jwk, alg, kid: alg, use: "sig" })),
  ];
  const iss = "https://id.example";
  const server = await serve(product, "--jwks", product.write("jwks.json", JSON.stringify({ keys: set })), "--issuer", iss, "--audience", "memory");
  const claims = { iss, sub: "idp|7", aud: ["mail", "memory"] };
  for (const [alg, key] of Object.entries(keys)) {
    assert.equal(await namespaceOf(server.bearing(jwt(claims, alg, key.sign))), "idp|7");
  }
  const signed = (changes) => jwt({ ...claims, ...changes }, "RS256", keys.RS256.sign);
  await assertRefused(server, {
    "a stranger's key": jwt(claims, "RS256", stranger.sign),
    "an encryption key": jwt(claims, "RS256", encrypting.sign),
    "the shared secret": jwt(claims),
    "the public key as a secret": jwt(claims, "HS256", hmac(keys.RS256.pem)),
    unsigned: jwt(claims, "none", () => Buffer.alloc(0)),
    expired: signed({ exp: seconds() - 2 }),
    "another audience": signed({ aud: "mail" }),
    "no audience": signed({ aud: undefined }),
    "another issuer": signed({ iss: "memorandum" }),
    "the operator's namespace": signed({ sub: "default" }),
  });
});

test("a JWKS file is read again when a token names a new key", async (t) => {
  const product = scratch(t);
  const [old, next] = ["old", "next"].map((kid) => ({ kid, ...keyPair("ec", { namedCurve: "P-256" }) }));
  const publish = ({ jwk, kid }) => product.write("jwks.json", JSON.stringify({ keys: [{ ...jwk, kid }] }));
  const server = await serve(product, "--jwks", publish(old), "--audience", "memory");
  const signedWith = ({ sign, kid }) => jwt({ sub: "alice", aud: "memory" }, "ES256", sign, kid);
  assert.equal(await namespaceOf(server.bearing(signedWith(old))), "alice");
  publish(next);
  await until("the new key is taken", async () => (await server.bearing(signedWith(next)).send("/v1/recent", {})).status === 200);
  await assertRefused(server, { "the withdrawn key": signedWith(old) });
});

test("a read-only token reads, and no route or tool lets it write", async (t) => {
  const product = scratch(t);
  const server = await serve(product, ...ALL_TOOLS);
  const { memory } = await server.as("alice").call("store", { text: "I never eat meat", key: "diet" });
  const reader = server.bearing(product.json("token", "alice", "--read-only").token);
  assert.equal((await reader.call("recall", { query: "diet" })).results[0].id, memory.id);
  for (const path of [...["store", "correct", "forget", "import"].map((name) => `/v1/${name}`), ...HELMDECK_ROUTES]) {
    assertProblem(await reader.send(path, {}), 403, "forbidden");
  }

  const mcp = await reader.mcp(t);
  assert.deepEqual((await mcp.call("memory_get", { key: "diet" })).memory, memory);
  const writers = mcp.tools.filter(({ name }) => /store|correct|forget/.test(name));
  assert.equal(writers.length, 9);
  for (const { name } of writers) assert.match(JSON.stringify(await mcp.refused(name)), /read-only/);
  assert.deepEqual(await reader.exported(), [memory]);
});

test("without usable keys it does not start", (t) => {
  const product = scratch(t);
  const words = ["serve", "--listen", "127.0.0.1:0"];
  const jwks = (content) => [...words, "--jwks", product.write("jwks.json", content)];
  assertFails(product, words, /MEMORANDUM_JWT_SECRET/);
  assertFails(product, ["token", "alice"], /MEMORANDUM_JWT_SECRET/);
  assertFails(product, jwks('{"keys":[]}'), /--audience/, 2);
  assertFails(product, [...jwks('{"keys":[]}'), "--audience", "memory"], /no public signing key/);
  assertFails(product, [...jwks("hello"), "--audience", "memory"], /jwks\.json/);
  product.env.MEMORANDUM_JWT_SECRET = "s".repeat(31);
  assertFails(product, words, /32 bytes/);
});

test("--no-auth serves one namespace, whatever the token, and only on loopback", async (t) => {
  const product = scratch(t);
  // An address reserved for documentation: should the check break, nothing could listen there.
  assertFails(product, ["serve", "--no-auth", "--listen", "192.0.2.1:0"], /only for a loopback address/);
  const server = await serve(product, "--no-auth", "--namespace", "mine");
  assert.deepEqual([await namespaceOf(server.anonymous), await namespaceOf(server.as("alice"))], ["mine", "mine"]);
  assertProblem(await server.anonymous.send("/v1/store", { text: "hello" }, { origin: "https://other.example" }), 403, "forbidden");
});
