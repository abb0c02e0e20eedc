// The search box, its filters and the list of what they find.
import { card } from "./card.js";
import { element, fill, find } from "./dom.js";
import { counted, day, sentence, splitTags } from "./wording.js";

/** @import { Backend } from "./backend.js" */
/** @import { Memory } from "../src/shapes.js" */

const PAGE = 30;

export class Finder {
  #backend;
  #onOpen;
  #form = find("#search", HTMLFormElement);
  #list = find("#results");
  #more = find("#more");
  /** @type {string | undefined} */
  #cursor;
  /** @type {string | undefined} */
  #selected;
  /** Counts the searches asked for. Only the last is shown. */
  #wanted = 0;
  #queue = Promise.resolve();

  /**
   * @param {Backend} backend
   * @param {(id: string) => void} onOpen
   */
  constructor(backend, onOpen) {
    this.#backend = backend;
    this.#onOpen = onOpen;
    this.#form.oninput = () => this.refresh();
    this.#form.onsubmit = (event) => event.preventDefault();
    this.#more.onclick = () => this.#load({ append: true });
    find("#clear").onclick = () => {
      this.#form.reset();
      this.#form.query.focus();
      this.refresh();
    };
  }

  refresh() {
    return this.#load({});
  }

  /** Refreshes without losing the reader's place in a long list. */
  reload() {
    return this.#load({ atLeast: this.#list.childElementCount });
  }

  /** @param {string[]} names */
  offerCategories(names) {
    const select = this.#form.category;
    const chosen = select.value;
    const offered = [...new Set([...names, chosen])].filter(Boolean);
    fill(select, new Option("Any", ""), ...offered.map((name) => new Option(name, name)));
    select.value = chosen;
  }

  /** @param {Record<string, string>} values by the name of their field */
  filter(values) {
    for (const [name, value] of Object.entries(values)) this.#form[name].value = value;
    this.refresh();
  }

  /** @param {string | undefined} id */
  select(id) {
    this.#selected = id;
    for (const node of this.#list.querySelectorAll("button")) node.ariaCurrent = node.dataset.id === id ? "true" : null;
  }

  /** @param {string | undefined} id the card to focus, or else the first, or else the search box */
  focus(id) {
    const cards = [...this.#list.querySelectorAll("button")];
    (cards.find((node) => node.dataset.id === id) ?? cards[0] ?? this.#form.query).focus();
  }

  /**
   * One search runs at a time, and those that typing overtakes are dropped: no delay to tune, and
   * no backlog on a slow device.
   * @param {{ append?: boolean, atLeast?: number }} extent
   */
  #load({ append = false, atLeast = 0 }) {
    const turn = (this.#wanted += 1);
    this.#list.ariaBusy = "true";
    if (!append) this.#cursor = undefined;
    this.#queue = this.#queue.then(async () => {
      if (turn !== this.#wanted) return;
      const search = this.#read();
      const cursor = this.#cursor;
      try {
        const found = await this.#fetch(search, cursor, atLeast);
        if (turn === this.#wanted) this.#show(search, found, cursor !== undefined);
      } catch (error) {
        if (turn === this.#wanted) this.#showFailure(error);
      }
      if (turn === this.#wanted) this.#list.ariaBusy = "false";
    });
    return this.#queue;
  }

  #read() {
    const { query, show, category, tags, as_of: date, exact } = this.#form;
    const chosen = splitTags(tags.value);
    const filters = {
      ...(show.value === "current" && { current_only: true }),
      ...(category.value && { category: category.value }),
      ...(chosen.length > 0 && { tags: chosen }),
      // The end of that day where the reader is, so that what they stored on it counts.
      ...(date.value && date.validity.valid && { as_of: new Date(`${date.value}T23:59:59.999`).toISOString() }),
    };
    return { query: query.value.trim(), exact: exact.checked, filters };
  }

  /**
   * @param {Search} search
   * @param {string | undefined} cursor
   * @param {number} atLeast
   * @returns {Promise<{ results: Memory[], cursor?: string }>}
   */
  async #fetch({ query, exact, filters }, cursor, atLeast) {
    if (query && !exact) return this.#backend.recall({ query, limit: PAGE, ...filters });
    const results = [];
    do {
      const page = await this.#backend.recent({ limit: PAGE, cursor, containing: query || undefined, ...filters });
      results.push(...page.results);
      cursor = page.cursor;
    } while (cursor && results.length < atLeast);
    return { results, cursor };
  }

  /**
   * @param {Search} search
   * @param {{ results: Memory[], cursor?: string }} found
   * @param {boolean} append
   */
  #show({ query, exact, filters }, { results, cursor }, append) {
    const focused = this.#list.querySelector("button:focus")?.getAttribute("data-id");
    if (!append) this.#list.replaceChildren();
    this.#list.append(...results.map((memory) => card(memory, this.#onOpen)));
    this.select(this.#selected);
    if (append && results.length > 0) this.focus(results[0].id);
    else if (focused) this.focus(focused);
    this.#cursor = cursor;
    this.#more.hidden = !cursor;

    const count = this.#list.childElementCount;
    const narrowed = Boolean(query) || Object.keys(filters).length > 0;
    const amount = cursor ? `The newest ${count.toLocaleString()}` : counted(count, "memory", "memories");
    const heading = query && !exact ? counted(count, "match", "matches, best first") : amount;
    fill(find("#summary"), heading, filters.as_of && element("strong", {}, ` as of ${day(filters.as_of)}`));
    find("#clear").hidden = !narrowed;
    if (count > 0) find("#empty").hidden = true;
    else if (narrowed) this.#explain("Nothing matches", "Try other words, or fewer filters.");
    else this.#explain("No memories yet", "Add one, such as “I never eat meat”. Then search for “dietary restrictions”.");
  }

  /** @param {unknown} error */
  #showFailure(error) {
    this.#list.replaceChildren();
    this.#more.hidden = true;
    find("#summary").textContent = "The search failed";
    this.#explain("Could not search", sentence(error));
  }

  /**
   * @param {string} title
   * @param {string} advice
   */
  #explain(title, advice) {
    const empty = find("#empty");
    fill(empty, element("h2", {}, title), element("p", { className: "quiet" }, advice));
    empty.hidden = false;
  }
}

/**
 * @typedef {object} Search
 * @property {string} query
 * @property {boolean} exact
 * @property {{ current_only?: boolean, category?: string, tags?: string[], as_of?: string }} filters
 */
