// The current view, kept in the URL's fragment so that it is never sent to a server.

/** @import { Address } from "./contract.js" */

/** Stands for the memories that have no project. No project has this name, as names are trimmed. */
export const NO_PROJECT = " ";

let owner = "";
let onChange = () => {};

/** @returns {Address} */
export const address = () => Object.fromEntries([...new URLSearchParams(location.hash.slice(1))].filter(([, value]) => value));

/** @param {Address} values */
export function linkTo(values) {
  const filled = Object.entries(values).flatMap(([name, value]) => (value ? [[name, value]] : []));
  return `#${new URLSearchParams(filled)}`;
}

/**
 * @param {Address} values
 * @param {{ replace?: boolean }} [options]
 */
export function go(values, { replace = false } = {}) {
  const link = linkTo(values);
  const method = replace || link === linkTo(address()) ? "replaceState" : "pushState";
  history[method]({ owner }, "", link === "#" ? location.pathname + location.search : link);
  onChange();
}

/**
 * Calls `listener` now, and whenever the address changes.
 * @param {string} whose
 * @param {() => void} listener
 */
export function followAddress(whose, listener) {
  [owner, onChange] = [whose, listener];
  // An entry that another user left in this tab's history would show their searches.
  const arrive = () => go((history.state?.owner ?? owner) === owner ? address() : {}, { replace: true });
  addEventListener("popstate", arrive);
  arrive();
}
