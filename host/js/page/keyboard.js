import { find } from "./dom.js";

/** @param {Record<string, () => void>} commands by `KeyboardEvent.key`, for when the list of memories is shown */
export function listenToKeys(commands) {
  const query = find("#query");
  document.addEventListener("keydown", (event) => {
    const { key, target } = event;
    if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
    if (document.querySelector("dialog[open], #memories[hidden]") || !(target instanceof HTMLElement)) return;

    const stops = [query, ...find("#results").querySelectorAll("button")];
    const stop = target.closest("#results li")?.querySelector("button") ?? target;
    const step = { ArrowDown: 1, ArrowUp: -1, Enter: target === query ? 1 : 0 }[key];
    const typing = target.matches("input:not([type=checkbox]), select");
    if (step && stops.includes(stop)) stops[stops.indexOf(stop) + step]?.focus();
    else if (!typing && Object.hasOwn(commands, key)) commands[key]();
    else return;
    event.preventDefault();
  });
}
