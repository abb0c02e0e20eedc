// Every node that the page makes is made here, and a string only ever becomes a text node.

/** @typedef {Node | string | false | undefined} Child */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {Child[]} children
 */
export function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  fill(node, ...children);
  return node;
}

/**
 * @param {Element} parent
 * @param {Child[]} children
 */
export function fill(parent, ...children) {
  parent.replaceChildren(...children.filter((child) => child !== false && child !== undefined));
}

/**
 * @param {string} className
 * @param {() => void} onclick
 * @param {Child[]} children
 */
export function button(className, onclick, ...children) {
  return element("button", { type: "button", className, onclick }, ...children);
}

/**
 * @template {Element} [Found=HTMLElement]
 * @param {string} selector
 * @param {new () => Found} [type]
 * @returns {Found}
 */
export function find(selector, type) {
  const node = document.querySelector(selector);
  if (!(node instanceof (type ?? HTMLElement))) throw new Error(`The page has no ${selector}`);
  return /** @type {Found} */ (node);
}

/**
 * @param {string} href within the page
 * @param {Child[]} children
 */
export const link = (href, ...children) => element("a", { href }, ...children);

/**
 * Wraps a user's text, so that right-to-left writing in it cannot reorder the words around it.
 * @param {string} text
 */
export const isolated = (text) => element("bdi", {}, text);

/** @param {Child[]} children */
export const quiet = (...children) => element("p", { className: "quiet" }, ...children);

/**
 * What stands in for a list that has nothing in it.
 * @param {string} title
 * @param {Child[]} advice
 */
export const vacancy = (title, ...advice) => element("div", { className: "empty" }, element("h2", {}, title), quiet(...advice));

/** @param {Record<string, Child>} rows those that are empty are left out */
export function definitions(rows) {
  const filled = Object.entries(rows).filter(([, value]) => value);
  return element("dl", {}, ...filled.flatMap(([name, value]) => [element("dt", {}, name), element("dd", {}, value)]));
}

/**
 * Replaces a list's options, and keeps what is chosen even if it is no longer offered.
 * @param {HTMLSelectElement} select
 * @param {[value: string, label: string][]} options
 * @param {string} chosen
 */
export function offer(select, options, chosen) {
  const all = options.some(([value]) => value === chosen) ? options : [...options, [chosen, chosen.trim() || "No project"]];
  fill(select, ...all.map(([value, label]) => new Option(label, value)));
  select.value = chosen;
}

/** Browsers read a download's address some time after the click. */
const DOWNLOAD_MILLISECONDS = 60_000;

/**
 * @param {Blob} content
 * @param {string} name
 */
export function saveAs(content, name) {
  const href = URL.createObjectURL(content);
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), DOWNLOAD_MILLISECONDS);
}
