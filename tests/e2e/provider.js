// A real OpenID provider on loopback, and a person who signs in to it from an MCP client.
import assert from "node:assert/strict";
import { generateKeyPairSync, randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";

import Provider from "oidc-provider";

export const [READ, WRITE] = ["memory:read", "memory:write"];
/** Nothing is sent there: the browser stops at this address, and takes the code from it. */
const CALLBACK = "http://127.0.0.1/callback";

function configuration() {
  const key = generateKeyPairSync("ec", { namedCurve: "P-256" }).privateKey.export({ format: "jwk" });
  return {
    jwks: { keys: [{ ...key, kid: randomUUID() }] },
    cookies: { keys: ["only for tests"] },
    scopes: [READ, WRITE],
    clientDefaults: { id_token_signed_response_alg: "ES256" },
    pkce: { required: () => true },
    ttl: { AccessToken: 3600, Grant: 3600, Interaction: 3600, Session: 3600 },
    findAccount: (_, accountId) => ({ accountId, claims: () => ({ sub: accountId }) }),
    features: {
      devInteractions: { enabled: false },
      registration: { enabled: true },
      resourceIndicators: {
        getResourceServerInfo: (_, audience) => ({ audience, scope: `${READ} ${WRITE}`, accessTokenFormat: "jwt", jwt: { sign: { alg: "ES256" } } }),
      },
    },
  };
}

/** Stands for the pages of login and consent. The browser's headers say what the person fills in. */
async function interact(provider, request, response) {
  const { account: accountId, allows } = request.headers;
  const { params } = await provider.interactionDetails(request, response);
  const grant = new provider.Grant({ accountId, clientId: params.client_id });
  for (const scope of params.scope.split(" ")) {
    const verdict = allows.includes(scope) ? "add" : "reject";
    grant[`${verdict}OIDCScope`](scope);
    grant[`${verdict}ResourceScope`](params.resource, scope);
  }
  await provider.interactionFinished(request, response, { login: { accountId }, consent: { grantId: await grant.save() } });
}

/** An HTTP server that ends with the test. Gives its origin. */
export async function site(t, listener) {
  const server = createServer(listener).listen(0, "127.0.0.1");
  t.after(() => server.close().closeAllConnections());
  await once(server, "listening");
  return `http://127.0.0.1:${server.address().port}`;
}

export async function startProvider(t) {
  let provider;
  const state = {
    isDown: false,
    /** Replaces the signing key. */
    rotate: () => (provider = new Provider(state.issuer, configuration())),
    issuer: await site(t, (request, response) => {
      if (state.isDown) request.socket.destroy();
      else if (request.url.startsWith("/interaction/")) interact(provider, request, response);
      else provider.callback()(request, response);
    }),
  };
  state.rotate();
  return state;
}

/** Follows an authorization request to its end, and gives the code. */
async function browse(start, account, allows) {
  const cookies = new Map();
  let url = start;
  while (!url.href.startsWith(CALLBACK)) {
    const cookie = [...cookies.values()].join("; ");
    const response = await fetch(url, { redirect: "manual", headers: { cookie, account, allows: allows.join(" ") } });
    assert.equal(response.status, 303, await response.text());
    for (const [pair] of response.headers.getSetCookie().map((line) => line.split(";"))) cookies.set(pair.split("=")[0], pair);
    url = new URL(response.headers.get("location"), url);
  }
  assert.ok(url.searchParams.has("code"), url.search);
  return url.searchParams.get("code");
}

/** What the MCP SDK calls an `OAuthClientProvider`. It starts with no registration, and knows of no issuer. */
export function person(account, allows = [READ, WRITE]) {
  const saved = {};
  return {
    /** The scopes that this person consents to. */
    allows,
    redirectUrl: CALLBACK,
    clientMetadata: { redirect_uris: [CALLBACK], token_endpoint_auth_method: "none" },
    clientInformation: () => saved.client,
    saveClientInformation: (client) => (saved.client = client),
    tokens: () => saved.tokens,
    saveTokens: (tokens) => (saved.tokens = tokens),
    codeVerifier: () => saved.verifier,
    saveCodeVerifier: (verifier) => (saved.verifier = verifier),
    async redirectToAuthorization(url) {
      this.code = await browse(url, account, this.allows);
    },
  };
}
