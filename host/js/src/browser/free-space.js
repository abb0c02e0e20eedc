/** @typedef {{ offset: number, length: number }} Extent */

/** The parts of a file that hold nothing live: gaps between extents, and everything from `top` on. */
export class FreeSpace {
  /**
   * In order, and never adjacent.
   * @type {Extent[]}
   */
  gaps = [];

  /**
   * @param {number} start
   * @param {Extent[]} used
   */
  constructor(start, used) {
    this.top = start;
    for (const { offset, length } of used.filter(({ length }) => length > 0).sort((a, b) => a.offset - b.offset)) {
      if (offset > this.top) this.gaps.push({ offset: this.top, length: offset - this.top });
      this.top = offset + length;
    }
  }

  /**
   * Takes the lowest place that fits, so that the end of the file empties and can be cut off.
   * @param {number} length
   * @returns {Extent}
   */
  take(length) {
    const index = this.gaps.findIndex((gap) => gap.length >= length);
    if (index < 0) {
      this.top += length;
      return { offset: this.top - length, length };
    }
    const gap = this.gaps[index];
    const taken = { offset: gap.offset, length };
    gap.offset += length;
    gap.length -= length;
    if (gap.length === 0) this.gaps.splice(index, 1);
    return taken;
  }

  /** @param {Extent} extent */
  release({ offset, length }) {
    if (length === 0) return;
    let index = this.gaps.findLastIndex((gap) => gap.offset < offset) + 1;
    let end = offset + length;
    if (this.gaps[index]?.offset === end) end += this.gaps.splice(index, 1)[0].length;
    const before = this.gaps[index - 1];
    if (before && before.offset + before.length === offset) {
      index -= 1;
      offset = this.gaps.splice(index, 1)[0].offset;
    }
    if (end === this.top) this.top = offset;
    else this.gaps.splice(index, 0, { offset, length: end - offset });
  }
}
