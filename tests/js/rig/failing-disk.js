/** A repeatable source of whole numbers below a bound. */
export function dice(seed) {
  return (bound) => {
    seed = (Math.imul(seed, 1664525) + 1013904223) >>> 0;
    return Math.floor((seed / 2 ** 32) * bound);
  };
}

/** A sync access handle over memory that can run out of quota, die at a chosen step and lose power. */
export class FailingDisk {
  bytes = Buffer.alloc(0);
  quota = Infinity;
  stepsLeft = Infinity;
  /** For each write since the last flush, what it covered. */
  #unflushed = [];

  getSize() {
    return this.bytes.length;
  }

  read(into, { at }) {
    return at < this.bytes.length ? this.bytes.copy(into, 0, at) : 0;
  }

  write(data, { at }) {
    this.#step();
    if (at + data.length > this.bytes.length) this.#resize(at + data.length);
    this.#unflushed.push({ at, old: Buffer.from(this.bytes.subarray(at, at + data.length)) });
    this.bytes.set(data, at);
    return data.length;
  }

  truncate(size) {
    this.#step();
    this.#resize(size);
  }

  flush() {
    this.#step();
    this.#unflushed = [];
  }

  /** Each unflushed write is kept, lost or torn, whatever became of the others. */
  losePower(roll) {
    for (const { at, old } of this.#unflushed.splice(0).reverse()) {
      const kept = [0, roll(old.length), old.length][roll(3)];
      if (at + kept < this.bytes.length) old.copy(this.bytes, at + kept, kept);
    }
  }

  #step() {
    if (this.stepsLeft-- <= 0) throw new Error("the writer died");
  }

  #resize(size) {
    if (size > this.bytes.length && size > this.quota) throw new DOMException("No space", "QuotaExceededError");
    this.bytes = Buffer.concat([this.bytes], size);
  }
}
