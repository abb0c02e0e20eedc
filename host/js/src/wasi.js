// The clock and the random source that the components import.

/** `getRandomValues` fills no more than this at once. */
const RANDOM_CHUNK = 65536;

export const wallClock = {
  now() {
    const milliseconds = Date.now();
    return { seconds: BigInt(Math.floor(milliseconds / 1000)), nanoseconds: (milliseconds % 1000) * 1e6 };
  },
  resolution: () => ({ seconds: 0n, nanoseconds: 1e6 }),
};

export const random = {
  /** @param {bigint} length */
  getRandomBytes(length) {
    const bytes = new Uint8Array(Number(length));
    for (let at = 0; at < bytes.length; at += RANDOM_CHUNK) {
      crypto.getRandomValues(bytes.subarray(at, at + RANDOM_CHUNK));
    }
    return bytes;
  },
  getRandomU64: () => crypto.getRandomValues(new BigUint64Array(1))[0],
};
