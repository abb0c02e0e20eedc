import { find } from "./dom.js";

/** @param {Record<string, () => void>} commands by `KeyboardEvent.key` */
export function listenToKeys(commands) {
  const query = find("#query");
  document.addEventListener("keydown", (event) => {
    const { key, target } = event;
    if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
    if (document.querySelector("dialog[open]") || !(target instanceof HTMLElement)) return;

    const stops = [query, ...find("#results").querySelectorAll("button")];
    const step = { ArrowDown: 1, ArrowUp: -1, Enter: target === query ? 1 : 0 }[key];
    const typing = target.matches("input:not([type=checkbox]), select");
    if (step && stops.includes(target)) stops[stops.indexOf(target) + step]?.focus();
    else if (!typing && Object.hasOwn(commands, key)) commands[key]();
    else return;
    event.preventDefault();
  });
}
