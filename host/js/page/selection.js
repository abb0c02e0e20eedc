// The memories that are ticked in the list, and the bar of what can be done with them.
import { element, find } from "./dom.js";
import { quoted } from "./wording.js";

/** @import { Memory } from "../src/shapes.js" */

export class Selection {
  /** @type {Set<string>} */
  #ids = new Set();
  /** @type {Memory[]} */
  #listed = [];

  /** @param {(action: string, chosen: Memory[]) => void} act */
  constructor(act) {
    for (const node of find("#bulk").querySelectorAll("button")) {
      const { action = "" } = node.dataset;
      node.onclick = () => (action === "all" ? this.#set(this.#listed) : act(action, this.chosen));
    }
  }

  get chosen() {
    return this.#listed.filter(({ id }) => this.#ids.has(id));
  }

  /** @param {Memory} memory */
  checkbox({ id, text }) {
    const box = document.createElement("input");
    Object.assign(box, { type: "checkbox", value: id, ariaLabel: `Select ${quoted(text)}`, onchange: () => this.toggle(id) });
    return element("label", { className: "tick" }, box);
  }

  /** @param {string} id */
  toggle(id) {
    if (!this.#ids.delete(id)) this.#ids.add(id);
    this.#set(this.chosen);
  }

  /**
   * Deselects the memories that are not listed, so that nothing stays selected out of sight.
   * @param {Memory[]} listed
   */
  keepWithin(listed) {
    this.#listed = listed;
    this.#set(this.chosen);
  }

  clear() {
    this.#set([]);
  }

  /** @param {Memory[]} chosen */
  #set(chosen) {
    this.#ids = new Set(chosen.map(({ id }) => id));
    for (const box of find("#results").querySelectorAll("input")) box.checked = this.#ids.has(box.value);
    find("#bulk").hidden = chosen.length === 0;
    find("#bulk-count").textContent = `${chosen.length.toLocaleString()} selected`;
  }
}
