// The token, and the requests that carry it. A page belongs to one user for as long as it is loaded:
// to change users it loads afresh, so nothing on it or waiting in it can pass from one to the next.
import { codeOf, Refusal } from "./errors.js";
import { counted } from "./wording.js";

/** @typedef {(path: string, type?: string, body?: BodyInit) => Promise<Response>} Send */

const TOKEN = "memorandum-token";
const RETRIES = 10;
const LONGEST_WAIT_SECONDS = 10;

/** @param {import("./contract.js").Prompts["askToken"]} askToken */
export async function signIn(askToken) {
  takeTokenFromLink();
  // Pasting a newer link into this tab changes only the fragment, and loads nothing.
  addEventListener("popstate", (event) => {
    if (!takeTokenFromLink()) return;
    event.stopImmediatePropagation();
    startAfresh();
  });
  // A page that the browser kept whole for Back may be an earlier user's.
  window.addEventListener("pageshow", ({ persisted }) => persisted && startAfresh());

  let token = sessionStorage.getItem(TOKEN);
  /** @type {Awaited<ReturnType<typeof identify>> | undefined} */
  let user;
  /**
   * The open request for a token, shared by all the calls that were refused at the same time.
   * @type {Promise<void> | undefined}
   */
  let asking;

  /** @param {unknown} error */
  async function renew(error) {
    const accepted = await askToken(token === null ? "" : whyRefused(error), async (given) => {
      const next = await identify(given).catch((error) => {
        throw opensNothing(error) ? new Refusal(whyRefused(error)) : error;
      });
      sessionStorage.setItem(TOKEN, given);
      if (user && next.owner !== user.owner) await startAfresh();
      [token, user] = [given, next];
    });
    if (accepted) return;
    if (user) await signOut();
    throw new Refusal("These memories need a token.");
  }

  /** @type {Send} */
  async function send(path, type, body) {
    for (;;) {
      const sent = token;
      try {
        return await request(sent, path, type, body);
      } catch (error) {
        if (!isUnauthorised(error)) throw error;
        // A newer token may have been given while this request was on its way.
        if (token === sent) await (asking ??= renew(error).finally(() => (asking = undefined)));
      }
    }
  }

  try {
    user = await identify(token);
  } catch (error) {
    if (!opensNothing(error)) throw error;
    await renew(error);
  }
  return { send, user: /** @type {NonNullable<typeof user>} */ (user), signOut: token === null ? undefined : signOut };
}

/** @param {any} error */
const isUnauthorised = (error) => error.status === 401;

/**
 * Whether the token is the reason that a read failed.
 * @param {any} error
 */
const opensNothing = (error) => isUnauthorised(error) || codeOf(error) === "insufficient_scope";

/** @param {unknown} error */
function whyRefused(error) {
  if (/expired/.test(String(error))) return "That token has expired. Paste a new one.";
  if (codeOf(error) === "insufficient_scope") return "That token does not allow reading memories.";
  if (/memorandum ui/.test(String(error))) return "That token was not accepted. Open the latest link that “memorandum ui” printed.";
  return "That token was not accepted. Check that all of it was copied, and that it is for this server.";
}

/** @param {string | null} token */
async function identify(token) {
  const { namespace, store } = await (await request(token, "health", "application/json", "{}")).json();
  return { name: String(namespace), file: store?.location, owner: JSON.stringify([namespace, store?.location]) };
}

function signOut() {
  sessionStorage.removeItem(TOKEN);
  return startAfresh();
}

/** @returns {Promise<never>} which never settles, so that what waited for it goes no further */
function startAfresh() {
  document.body.replaceChildren();
  history.replaceState(null, "", location.pathname);
  location.reload();
  return new Promise(() => {});
}

/** Keeps the token out of the address bar, and so out of bookmarks and screenshots. */
function takeTokenFromLink() {
  const token = /^#token=([\w.~+/=%-]+)/.exec(location.hash)?.[1];
  if (!token) return false;
  sessionStorage.setItem(TOKEN, token.replace(/%([2-7][0-9a-f])/gi, (escaped) => decodeURIComponent(escaped)));
  history.replaceState(null, "", location.pathname + location.search);
  return true;
}

/**
 * Sends a request, and retries after a 429. That is safe, because such a request has done nothing.
 * @param {string | null} token
 * @param {string} path
 * @param {string} [type]
 * @param {BodyInit} [body]
 */
async function request(token, path, type, body) {
  const headers = { ...(type && { "Content-Type": type }), ...(token && { Authorization: `Bearer ${token}` }) };
  for (let attempt = 0; ; attempt += 1) {
    const response = await fetch(`/v1/${path}`, { method: type ? "POST" : "GET", headers, body, cache: "no-store" }).catch(() => {
      throw new Refusal("The server did not answer. Is memorandum still running?");
    });
    if (response.ok && response.headers.get("Content-Type")?.startsWith("text/html")) {
      throw new Refusal("Another page answered in the server's place. You may have to sign in to your network.");
    }
    if (response.ok) return response;
    const { status } = response;
    if (status === 429) {
      const seconds = Number(response.headers.get("Retry-After")) || 1;
      if (attempt === RETRIES || seconds > LONGEST_WAIT_SECONDS) {
        throw new Refusal(`The server is busy, and did nothing. Try again in ${counted(seconds, "second", "seconds")}.`);
      }
      await new Promise((resolve) => setTimeout(resolve, seconds * 1000));
      continue;
    }
    const { error = "unavailable", message = `The server answered with status ${status}.` } = await response.json().catch(() => ({}));
    throw Object.assign(new Error(message), { code: error, status });
  }
}
