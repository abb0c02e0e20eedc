import { find } from "./dom.js";

const SHOWN_MILLISECONDS = 5000;
let timer = 0;

/** @param {string} message */
export function toast(message) {
  const node = find("#toast");
  node.textContent = message;
  window.clearTimeout(timer);
  timer = window.setTimeout(() => node.replaceChildren(), SHOWN_MILLISECONDS);
}
