import { find } from "./dom.js";
import { plainly } from "./errors.js";

const SHOWN_MILLISECONDS = 5000;
const MILLISECONDS_A_LETTER = 50;
let timer = 0;

/** @param {string} message */
export function toast(message) {
  const node = find("#toast");
  node.textContent = message;
  window.clearTimeout(timer);
  timer = window.setTimeout(() => node.replaceChildren(), SHOWN_MILLISECONDS + MILLISECONDS_A_LETTER * message.length);
}

/** @param {unknown} error */
export const toastFailure = (error) => toast(plainly(error));
