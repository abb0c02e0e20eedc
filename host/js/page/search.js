// Runs the search that an address describes. The store applies the filters that it can, and the rest are applied here.
import { codeOf } from "./errors.js";
import { readTags, takeHashtags } from "./tags.js";
import { endOf, startOfPeriod } from "./time.js";

/** @import { Address, Backend, Desk } from "./contract.js" */
/** @import { Memory } from "../src/shapes.js" */

export const PAGE = 30;
/** About as many short memories as a server puts in one reply. */
const SIFTED_PAGE = 60;
const MOST_HITS = 100;
/** The store can filter a list by one of these statuses, but not a search by meaning. */
const NOT_CURRENT = /** @type {const} */ (["superseded", "expired", "not_yet_valid"]);

/** @param {string} text */
const words = (text) => text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? /** @type {string[]} */ ([]);

export class Search {
  #desk;
  #address;
  #query;
  #tags;
  #status;
  #isExact;
  /** @type {string | undefined} */
  #cursor;
  /** How many memories it has been through. */
  looked = 0;
  isDone = false;

  /**
   * @param {Desk} desk
   * @param {Address} address
   */
  constructor(desk, address) {
    this.#desk = desk;
    this.#address = address;
    ({ rest: this.#query, tags: this.#tags } = takeHashtags(address.query ?? ""));
    this.#status = NOT_CURRENT.find((status) => status === address.status);
    this.#isExact = Boolean(address.exact);
    this.asOf = endOf(address.as_of);
  }

  get isRanked() {
    return Boolean(this.#query) && !this.#isExact;
  }

  /** Whether some of what the store gives is left out here. */
  get isSifted() {
    const { status, from, period } = this.#address;
    return Boolean(from || (this.isRanked && (period || this.#status || status === "pinned")));
  }

  /**
   * Fetches the next page and returns its matches. A page can have none even though more are to come.
   * @returns {Promise<Memory[]>}
   */
  async next() {
    const { results, cursor } = await this.#fetch();
    // No memory has such tags, so "#include" or "#12" was meant as a word.
    if (results.length === 0 && this.looked === 0 && this.#tags.length > 0) {
      // A tag alone has no meaning to search by, so match it exactly. That also finds the tag in a different case.
      this.#isExact ||= !this.#query;
      [this.#query, this.#tags] = [this.#address.query?.trim() ?? "", []];
      return this.next();
    }
    const matches = [];
    for (const memory of results) if (await this.#passes(memory)) matches.push(memory);
    this.#cursor = cursor;
    this.looked += results.length;
    this.isDone = !cursor;
    return matches;
  }

  /** @returns {Promise<{ results: Memory[], cursor?: string }>} */
  #fetch() {
    const { project, kind, status, category, tags = "", from = "", period } = this.#address;
    const chosen = [...readTags(tags), ...this.#tags];
    const filters = {
      only_scope: project?.trim(),
      kind: /** @type {const} */ (["facts", "conversations"]).find((known) => known === kind),
      current_only: status === "current" || status === "pinned",
      category,
      tags: chosen.length > 0 ? chosen : undefined,
      as_of: this.asOf,
    };
    const { backend } = this.#desk;
    if (this.isRanked) return backend.recall({ ...filters, query: this.#query, limit: this.isSifted ? MOST_HITS : PAGE });
    return backend.recent({
      ...filters,
      limit: this.isSifted ? SIFTED_PAGE : PAGE,
      cursor: this.#cursor,
      // The store looks for these words in every field, the client and the source among them.
      containing: [this.#query, ...words(from)].join(" ").trim() || undefined,
      since: startOfPeriod(period, this.asOf),
      status: this.#status,
      pinned: status === "pinned",
    });
  }

  /** @param {Memory} memory */
  async #passes(memory) {
    const { status, period, from } = this.#address;
    const since = startOfPeriod(period, this.asOf);
    if (this.#status && memory.status !== this.#status) return false;
    if (status === "pinned" && !memory.pinned) return false;
    if (since && Date.parse(memory.recorded_at) < Date.parse(since)) return false;
    return !from || isFrom(this.#desk.backend, memory, words(from));
  }
}

/**
 * @param {Backend} backend
 * @param {Memory} memory
 * @param {string[]} wanted
 */
async function isFrom(backend, memory, wanted) {
  const names = (name = "") => wanted.every((word) => words(name).includes(word));
  if (names(memory.source)) return true;
  // A server's lists leave the client out.
  if (memory.stored_by || backend.browser) return names(memory.stored_by?.client);
  try {
    return names((await backend.get({ id: memory.id })).memory.stored_by?.client);
  } catch (error) {
    if (codeOf(error) === "not_found") return false;
    throw error;
  }
}
