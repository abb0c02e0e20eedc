const PIECE_BYTES = 4 * 1024 * 1024;

/** A download so far. Each whole piece goes into the cache, so that a reload can go on from there. */
export class Pieces {
  #cache;
  #key;
  #saved = 0;
  length = 0;

  /**
   * @param {Cache | undefined} cache
   * @param {string} key of the whole file
   * @param {number} size
   */
  constructor(cache, key, size) {
    this.#cache = cache;
    this.#key = key;
    this.bytes = new Uint8Array(size);
  }

  /** @param {ConstructorParameters<typeof Pieces>} parameters */
  static async resume(...parameters) {
    const pieces = new Pieces(...parameters);
    while (pieces.length + PIECE_BYTES <= pieces.bytes.length) {
      const piece = await (await pieces.#cache?.match(pieces.#keyAt(pieces.length)))?.arrayBuffer().catch(() => undefined);
      if (piece?.byteLength !== PIECE_BYTES) break;
      pieces.bytes.set(new Uint8Array(piece), pieces.length);
      pieces.#saved = pieces.length += PIECE_BYTES;
    }
    return pieces;
  }

  /** @param {number} offset */
  #keyAt = (offset) => `${this.#key}/${offset}`;

  /**
   * @param {Uint8Array} chunk
   * @returns {Promise<boolean>} false if the file is now longer than it should be
   */
  async add(chunk) {
    this.length += chunk.length;
    if (this.length > this.bytes.length) return false;
    this.bytes.set(chunk, this.length - chunk.length);
    for (; this.#saved + PIECE_BYTES <= this.length; this.#saved += PIECE_BYTES) {
      const piece = this.bytes.subarray(this.#saved, this.#saved + PIECE_BYTES);
      await this.#cache?.put(this.#keyAt(this.#saved), new Response(piece)).catch(() => {});
    }
    return true;
  }

  async restart() {
    this.length = 0;
    await this.discard();
  }

  /** Takes the pieces out of the cache. */
  async discard() {
    for (; this.#saved > 0; this.#saved -= PIECE_BYTES) await this.#cache?.delete(this.#keyAt(this.#saved - PIECE_BYTES));
  }
}
