// The package in a browser tab, driven from here.
import { visit } from "../rig/browser.js";

const OPERATIONS = "store recall correct get recent forget health overview context import export maintain".split(" ");

/** `site` serves dist/site. The tab is the result's `page`, where the store is `memory`. */
export async function openInTab(browser, site, options = {}) {
  const page = await visit(browser, `${site.url}/blank.html`);
  const settle = ({ reply, error }) => (error ? Promise.reject(Object.assign(new Error(error.message), error)) : reply);
  const opened = await page.evaluate(async (options) => {
    const { open } = await import("/src/browser/open.js");
    window.progress = [];
    window.settled = (promise) =>
      promise.then(
        (reply) => ({ reply }),
        ({ code, message }) => ({ error: { code, message } }),
      );
    const opening = open({ ...options, onProgress: (step) => window.progress.push(step) });
    return window.settled(opening.then((memory) => void (window.memory = memory)));
  }, options);
  await settle(opened);

  const call = (name) => (request) =>
    page.evaluate(([name, request]) => window.settled(window.memory[name](request)), [name, request]).then(settle);
  return { ...Object.fromEntries(OPERATIONS.map((name) => [name, call(name)])), page, close: () => page.close() };
}
