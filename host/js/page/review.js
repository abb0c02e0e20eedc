// Pairs of memories that may repeat or contradict each other, side by side.
import { linkTo } from "./address.js";
import { labels } from "./card.js";
import { button, element, fill, find, link, vacancy } from "./dom.js";
import { plainly } from "./errors.js";
import { forgetOne } from "./forget.js";
import { toast, toastFailure } from "./toast.js";
import { counted } from "./wording.js";

/** @import { Desk } from "./contract.js" */
/** @import { Memory, Pair } from "../src/shapes.js" */

const PAIRS = 10;
/** The most calls for one page of pairs, so that a store with few is not read to its end. Each checks up to 200. */
const CALLS = 5;

export class Review {
  #desk;
  #list = find("#pairs");
  #more = find("#review-more");
  /** @type {Map<Pair, HTMLElement>} */
  #rows = new Map();
  /** @type {string | undefined} */
  #cursor;
  #visit = 0;

  /** @param {Desk} desk */
  constructor(desk) {
    this.#desk = desk;
    this.#more.onclick = async () => {
      if (this.#list.ariaBusy === "true") return;
      const shown = this.#rows.size;
      await this.#look();
      this.#focus(shown);
    };
  }

  show() {
    this.hide();
    return this.#look();
  }

  /** The pairs stay as they are while the person works through them. The store refuses a stale decision. */
  refresh() {}

  hide() {
    this.#visit += 1;
    this.#cursor = undefined;
    this.#rows.clear();
    fill(this.#list);
    this.#list.ariaBusy = "false";
  }

  async #look() {
    const [visit, wanted] = [this.#visit, this.#rows.size + PAIRS];
    this.#list.ariaBusy = "true";
    this.#more.hidden ||= !this.#cursor;
    find("#review-summary").textContent = "Looking for memories that are alike…";
    fill(find("#review-empty"));
    try {
      for (let call = 0; call < CALLS && this.#rows.size < wanted; call += 1) {
        const { pairs, cursor } = await this.#desk.backend.review({ limit: PAIRS, cursor: this.#cursor });
        if (visit !== this.#visit) return;
        for (const pair of pairs) this.#rows.set(pair, this.#list.appendChild(this.#row(pair)));
        this.#cursor = cursor;
        if (!cursor) break;
      }
      this.#sumUp();
    } catch (error) {
      if (visit !== this.#visit) return;
      fill(find("#review-summary"));
      fill(find("#review-empty"), vacancy("Could not look for pairs", plainly(error)));
    }
    this.#list.ariaBusy = "false";
  }

  #sumUp() {
    const { size } = this.#rows;
    find("#review-summary").textContent = `${counted(size, "pair", "pairs")}${this.#cursor ? " so far" : ""}`;
    this.#more.hidden = !this.#cursor;
    const advice = this.#cursor ? "Older memories have not been looked at yet." : "No two current memories of one project are much alike.";
    fill(find("#review-empty"), size === 0 && vacancy(this.#cursor ? "Nothing to review so far" : "Nothing to review", advice));
  }

  /** @param {Pair} pair */
  #row(pair) {
    const { backend } = this.#desk;
    const { older, newer, made_apart } = pair;
    let busy = false;
    /**
     * @param {string} className
     * @param {string} label
     * @param {Memory | undefined} gone
     * @param {() => Promise<string | undefined>} decide
     */
    const choice = (className, label, gone, decide) => {
      const settle = async () => {
        if (busy) return;
        busy = true;
        const message = await decide().catch(toastFailure);
        busy = false;
        if (message) await this.#settled(pair, gone, message);
      };
      return backend.mayWrite && button(className, settle, label);
    };
    /** @type {(age: string, memory: Memory, other: Memory) => HTMLElement} */
    const side = (age, memory, other) =>
      element(
        "div",
        { className: "rival", role: "group", ariaLabel: age },
        element("h3", {}, link(linkTo({ memory: memory.id }), age)),
        element("p", { className: "text", dir: "auto" }, memory.text),
        labels(memory),
        element(
          "div",
          { className: "actions" },
          choice("", "This one is right", other, async () => {
            await backend.supersede({ id: other.id, by: memory.id });
            return "The other is now in its history";
          }),
          choice("plain caution", "Forget", memory, async () => forgetOne(backend, await backend.get({ id: memory.id }))),
        ),
      );
    const keepBoth = async () => {
      await backend.keep_both({ id: older.id, other: newer.id });
      return "Kept both";
    };
    // Both cannot be kept if they share a key, since a key has one current value.
    const both = !(made_apart && older.key) && choice("plain", "Both are right", undefined, keepBoth);
    return element(
      "li",
      { tabIndex: -1 },
      made_apart && element("header", {}, "These met in a sync. The newer stands until you decide."),
      side("Older", older, newer),
      side("Newer", newer, older),
      both && element("footer", {}, both),
    );
  }

  /**
   * @param {Pair} decided
   * @param {Memory | undefined} gone no longer current, and so in no other pair either
   * @param {string} message
   */
  #settled(decided, gone, message) {
    const place = [...this.#rows.keys()].indexOf(decided);
    for (const [pair, row] of this.#rows) {
      if (pair !== decided && pair.older.id !== gone?.id && pair.newer.id !== gone?.id) continue;
      row.remove();
      this.#rows.delete(pair);
    }
    toast(message);
    if (place >= 0) {
      this.#sumUp();
      this.#focus(place);
    }
    return this.#desk.changed();
  }

  /** @param {number} place */
  #focus(place) {
    const rows = [...this.#rows.values()];
    (rows[place] ?? rows.at(-1) ?? (this.#cursor ? this.#more : find("#review"))).focus();
  }
}
