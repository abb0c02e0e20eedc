// The list of what a search finds.
import { card } from "./card.js";
import { button, element, fill, find, vacancy } from "./dom.js";
import { plainly } from "./errors.js";
import { PAGE, Search } from "./search.js";
import { day } from "./time.js";
import { counted, memories } from "./wording.js";

/** @import { Address, Desk } from "./contract.js" */
/** @import { Selection } from "./selection.js" */
/** @import { Memory } from "../src/shapes.js" */

export class Finder {
  #desk;
  #selection;
  #onOpen;
  #list = find("#results");
  #more = find("#more");
  /** @type {Address} */
  #address = {};
  /** @type {Search | undefined} */
  #search;
  /** @type {Memory[]} */
  #found = [];
  /** @type {string | undefined} */
  #open;
  /** Where the reader last was in the list. If that memory goes, the next takes its place. */
  #place = 0;
  #queue = Promise.resolve();

  /**
   * @param {Desk} desk
   * @param {Selection} selection
   * @param {(id: string) => void} onOpen
   */
  constructor(desk, selection, onOpen) {
    this.#desk = desk;
    this.#selection = selection;
    this.#onOpen = onOpen;
    this.#list.addEventListener("focusin", ({ target }) => {
      this.#place = [...this.#list.children].findIndex((row) => row.contains(/** @type {Node} */ (target)));
    });
    this.#more.onclick = async () => {
      if (!this.#search || this.#list.ariaBusy === "true") return;
      const shown = this.#found.length;
      await this.#load(this.#search, [...this.#found], shown + PAGE);
      this.focus(this.#found[shown]?.id);
    };
  }

  /** @param {Address} address */
  search(address) {
    [this.#address, this.#place] = [address, 0];
    return this.#load(new Search(this.#desk, address), [], PAGE);
  }

  /** Searches again without losing the reader's place in a long list. */
  reload() {
    return this.#load(new Search(this.#desk, this.#address), [], Math.max(PAGE, this.#found.length), true);
  }

  /** @param {string | undefined} id of the memory that is open */
  mark(id) {
    this.#open = id;
    for (const [place, node] of this.#cards().entries()) {
      node.ariaCurrent = node.dataset.id === id ? "true" : null;
      if (node.ariaCurrent && !this.#list.contains(document.activeElement)) this.#place = place;
    }
  }

  /** @param {string} [id] the card to focus, or else the one at the reader's place, or else the search box */
  focus(id) {
    const cards = this.#cards();
    (cards.find((node) => node.dataset.id === id) ?? cards[this.#place] ?? cards.at(-1) ?? find("#query")).focus();
  }

  #cards = () => [.../** @type {NodeListOf<HTMLElement>} */ (this.#list.querySelectorAll(".card"))];

  /**
   * Searches run one at a time, and one that further typing has overtaken is dropped. That needs no debounce delay, and
   * builds no backlog on a slow device.
   * @param {Search} search
   * @param {Memory[]} found so far
   * @param {number} wanted
   * @param {boolean} [quietly] leaves the old list until the new one is whole
   */
  #load(search, found, wanted, quietly = false) {
    this.#search = search;
    this.#list.ariaBusy = "true";
    const isWanted = () => this.#search === search;
    const goesOn = () => isWanted() && !search.isDone && found.length < wanted;
    return (this.#queue = this.#queue.then(async () => {
      try {
        for (let drawn = -1; goesOn(); ) {
          found.push(...(await search.next()));
          if (!goesOn() || quietly || !search.isSifted) continue;
          if (found.length > drawn) this.#draw(found);
          drawn = found.length;
          find("#summary").textContent = `${found.length.toLocaleString()} so far, among the newest ${search.looked.toLocaleString()}…`;
        }
        if (!isWanted()) return;
        this.#draw(found);
        this.#sumUp(search);
      } catch (error) {
        if (!isWanted()) return;
        this.#draw([]);
        find("#summary").textContent = "The search failed";
        fill(find("#empty"), vacancy("Could not search", plainly(error), " ", button("link", () => this.#desk.refresh(), "Try again")));
      }
      this.#list.ariaBusy = "false";
    }));
  }

  /** @param {Memory[]} found */
  #draw(found) {
    const hadFocus = this.#list.contains(document.activeElement);
    const focused = this.#found[this.#place]?.id;
    this.#found = [...found];
    const rows = found.map((memory) => {
      const row = card(memory, this.#onOpen);
      if (this.#desk.backend.mayWrite) row.prepend(this.#selection.checkbox(memory));
      return row;
    });
    fill(this.#list, ...rows);
    fill(find("#empty"));
    this.#more.hidden = true;
    this.#selection.keepWithin(this.#found);
    this.mark(this.#open);
    if (hadFocus) this.focus(focused);
  }

  /** @param {Search} search */
  #sumUp({ isRanked, isSifted, isDone, asOf }) {
    const count = this.#found.length;
    const listed = isDone ? memories(count) : `The newest ${count.toLocaleString()}`;
    const ranked = isSifted ? `${count.toLocaleString()} of the best matches` : counted(count, "match", "matches, best first");
    fill(find("#summary"), isRanked ? ranked : listed, asOf && element("strong", {}, ` as of ${day(asOf)}`));
    this.#more.hidden = isDone;
    if (count > 0) return;
    const { mayWrite } = this.#desk.backend;
    const beginning = mayWrite && "Add one, such as “I never eat meat”. Then search for “dietary restrictions”.";
    const advice =
      isRanked && isSifted ? "Only the best matches were looked at. “Exact words” looks at all." : "Try other words, or fewer filters.";
    const isNarrowed = Object.keys(this.#address).length > 0;
    fill(find("#empty"), isNarrowed ? vacancy("Nothing matches", advice) : vacancy("No memories yet", beginning));
  }
}
