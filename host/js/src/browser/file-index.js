import { DATA_START, readTable } from "./file-format.js";
import { FreeSpace } from "./free-space.js";

/** @import { File, Table, TablePointer } from "./file-format.js" */
/** @import { Extent } from "./free-space.js" */

/** The most tables in a chain. This bounds what opening must read, and the space that old tables take. */
const LONGEST_CHAIN = 128;

/** Where each key's value lies in a store's file: its chain of tables, added up. */
export class FileIndex {
  /** @type {Map<string, Extent>} */
  values = new Map();
  /**
   * Oldest first.
   * @type {TablePointer[]}
   */
  #chain = [];
  /** @type {string[] | undefined} */
  #sorted;
  /** @type {FreeSpace | undefined} */
  #space;

  get space() {
    return (this.#space ??= new FreeSpace(DATA_START, [...this.values.values(), ...this.#chain]));
  }

  /**
   * Reads the tables that were written since this index last looked.
   * @param {File} file
   * @param {TablePointer | undefined} newest
   */
  catchUp(file, newest) {
    const known = this.#chain.at(-1);
    /** @type {[TablePointer, Table][]} */
    const unseen = [];
    let pointer = newest;
    while (pointer && !(pointer.sequence === known?.sequence && pointer.crc === known.crc)) {
      const table = readTable(file, pointer);
      unseen.push([pointer, table]);
      pointer = table.previous;
    }
    if (!pointer) this.#clear();
    if (unseen.length > 0) this.#space = undefined;
    for (const [at, table] of unseen.reverse()) this.apply(at, table);
  }

  /**
   * The table that records a change: the change alone, or every key once the chain is long.
   * @param {Table["puts"]} puts
   * @param {string[]} deletes
   * @returns {Table}
   */
  tableFor(puts, deletes) {
    if (this.#chain.length < LONGEST_CHAIN) return { previous: this.#chain.at(-1), puts, deletes };
    const changed = new Set([...deletes, ...puts.map(([key]) => key)]);
    /** @type {Table["puts"]} */
    const kept = [];
    for (const [key, { offset, length }] of this.values) if (!changed.has(key)) kept.push([key, offset, length]);
    return { puts: [...kept, ...puts], deletes: [] };
  }

  /**
   * @param {TablePointer} pointer
   * @param {Table} table
   */
  apply(pointer, { previous, puts, deletes }) {
    if (!previous) this.#clear();
    for (const key of [...deletes, ...puts.map(([key]) => key)]) {
      const old = this.values.get(key);
      if (old) this.#space?.release(old);
    }
    for (const key of deletes) this.values.delete(key);
    for (const [key, offset, length] of puts) this.values.set(key, { offset, length });
    this.#chain.push(pointer);
    this.#sorted = undefined;
  }

  /**
   * @param {string} prefix
   * @param {string | undefined} after
   * @param {number} limit
   */
  keys(prefix, after, limit) {
    // Keys are ASCII, so the order of strings is the order of their bytes.
    const sorted = (this.#sorted ??= [...this.values.keys()].sort());
    let [low, high] = [0, sorted.length];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if (sorted[middle] < prefix || (after !== undefined && sorted[middle] <= after)) low = middle + 1;
      else high = middle;
    }
    return sorted.slice(low, low + limit).filter((key) => key.startsWith(prefix));
  }

  #clear() {
    this.values.clear();
    this.#chain = [];
    this.#sorted = undefined;
    this.#space = undefined;
  }
}
