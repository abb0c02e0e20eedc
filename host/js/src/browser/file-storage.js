// wit/storage.wit in one file. A commit writes only to free space, flushes, then switches the root,
// so whatever a crash tears was never part of the store. Freed space is used again, and erasure
// zeroes it in place: forgetting needs no second copy, and so works when the quota is full.
import { messageOf } from "../error.js";
import { crc32, EMPTY_ROOT, encode, read, readRoot, write, writeRoot } from "./file-format.js";
import { FileIndex } from "./file-index.js";

/** @import { Change } from "../../generated/interfaces/memorandum-memory-storage.js" */
/** @import { File, Root } from "./file-format.js" */

const MIB = 1024 * 1024;
/** Free space that only an erasing commit may use up: a forget rewrites a few blocks of 1 MiB. */
const RESERVE = 4 * MIB;
/** The file grows by this much extra, so that most commits need not ask for more quota. */
const GROWTH = MIB / 4;
const FULL =
  "the browser's storage quota for this site is full, so nothing was written. " +
  "Forget some memories or free disk space, then try again";

export class FileStorage {
  /** @type {File} */
  #file = /** @type {any} */ (undefined);
  /**
   * Absent until it has been read through the current handle.
   * @type {Root | undefined}
   */
  #root;
  #index = new FileIndex();

  /**
   * Lends the file for the calls that follow. No one else may write to it until the next `attach`.
   * @param {File} file
   */
  attach(file) {
    this.#file = file;
    this.#root = undefined;
  }

  // The bindings call the next three without `this`.

  /** @param {string[]} keys */
  get = (keys) =>
    this.#answer((root) => ({ revision: BigInt(root.revision), values: keys.map((key) => this.#value(key)) }));

  /**
   * @param {string} prefix
   * @param {string | undefined} after
   * @param {number} limit
   */
  scan = (prefix, after, limit) =>
    this.#answer((root) => ({
      revision: BigInt(root.revision),
      entries: this.#index
        .keys(prefix, after, limit)
        .map((key) => ({ key, value: /** @type {Uint8Array} */ (this.#value(key)) })),
    }));

  /** @param {Change} change */
  commit = (change) => {
    const applied = this.#answer((root) => {
      if (BigInt(root.revision) !== change.expected) return false;
      this.#root = this.#apply(root, change);
      if (change.erase) this.#root = this.#erase(this.#root);
      return true;
    });
    if (!applied) throw Object.assign(new Error("conflict"), { payload: { tag: "conflict" } });
  };

  /**
   * @template T
   * @param {(root: Root) => T} action
   */
  #answer(action) {
    try {
      return action((this.#root ??= this.#load()));
    } catch (error) {
      // Drop the cached state, since only the file knows how far the action got.
      this.#root = undefined;
      this.#index = new FileIndex();
      const val = isQuotaError(error) ? FULL : messageOf(error);
      throw Object.assign(new Error(val, { cause: error }), { payload: { tag: "unavailable", val } });
    }
  }

  #load() {
    const root = readRoot(this.#file);
    this.#index.catchUp(this.#file, root.table);
    return root.erasing ? this.#erase(root) : root;
  }

  /** @param {string} key */
  #value(key) {
    const extent = this.#index.values.get(key);
    return extent && read(this.#file, extent);
  }

  /**
   * @param {Root} root
   * @param {Change} change
   * @returns {Root}
   */
  #apply(root, { next, puts, deletes, erase }) {
    const file = this.#file;
    const { space } = this.#index;
    if (root === EMPTY_ROOT) {
      // A file that has grown must have a valid root, or `readRoot` takes it for damaged.
      writeRoot(file, root);
    } else {
      // A writer that died before its flush leaves a root that is visible but not yet durable. What
      // that root freed must not be overwritten while the one before it could still come back.
      file.flush();
    }

    const placed = puts.map(({ key, value }) => ({ key, value, ...space.take(value.length) }));
    const table = this.#index.tableFor(
      placed.map(({ key, offset, length }) => [key, offset, length]),
      deletes,
    );
    const encoded = encode(table);
    const sequence = root.sequence + 1;
    const pointer = { ...space.take(encoded.length), crc: crc32(encoded), sequence };
    this.#makeRoom(erase ? 0 : RESERVE);

    for (const { offset, value } of placed) write(file, offset, value);
    write(file, pointer.offset, encoded);
    file.flush();
    const committed = { ...root, sequence, revision: String(next), table: pointer, erasing: erase };
    writeRoot(file, committed);
    this.#index.apply(pointer, table);
    return committed;
  }

  /**
   * Claims quota before anything is written.
   * @param {number} spare free bytes that must remain if the file cannot grow
   */
  #makeRoom(spare) {
    const { top, gaps } = this.#index.space;
    const size = this.#file.getSize();
    if (size >= top + RESERVE) return;
    try {
      this.#file.truncate(top + RESERVE + GROWTH);
    } catch (error) {
      const free = gaps.reduce((sum, gap) => sum + gap.length, size - top);
      const fitsAnyway = top <= size && free >= spare;
      if (!isQuotaError(error) || !fitsAnyway) throw error;
    }
  }

  /**
   * Zeroes all free space, which also holds whatever a crashed commit left.
   * @param {Root} root
   * @returns {Root}
   */
  #erase(root) {
    const file = this.#file;
    const { top, gaps } = this.#index.space;
    // As in `#apply`: the root may be another writer's, and not yet durable.
    file.flush();
    if (file.getSize() > top + RESERVE + GROWTH) file.truncate(top + RESERVE + GROWTH);
    const zeros = new Uint8Array(MIB);
    for (const { offset, length } of [...gaps, { offset: top, length: file.getSize() - top }]) {
      for (let at = 0; at < length; at += MIB) write(file, offset + at, zeros.subarray(0, Math.min(MIB, length - at)));
    }
    file.flush();
    const erased = { ...root, sequence: root.sequence + 1, erasing: false };
    writeRoot(file, erased);
    return erased;
  }
}

/** @param {unknown} error */
function isQuotaError(error) {
  return error instanceof Error && error.name === "QuotaExceededError";
}
