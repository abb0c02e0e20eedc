// The layout of a store's file in the browser.
//
//   0      root, even sequence numbers    CRC-32 and length (little-endian u32s), then JSON
//   4096   root, odd sequence numbers
//   8192   values and tables, anywhere
//
// The valid root with the higher sequence number is the store. It points to a table, which lists
// what one commit changed and points to the table before, back to one that lists every key.

/** @import { Extent } from "./free-space.js" */

/** @typedef {Pick<FileSystemSyncAccessHandle, "read" | "write" | "flush" | "getSize" | "truncate">} File */
/** @typedef {Extent & { crc: number, sequence: number }} TablePointer */
/** @typedef {{ previous?: TablePointer, puts: [string, number, number][], deletes: string[] }} Table */
/**
 * @typedef {object} Root
 * @property {number} format
 * @property {number} sequence
 * @property {string} revision
 * @property {TablePointer} [table]
 * @property {boolean} [erasing] free space may still hold what must be erased
 */

const FORMAT = 1;
const ROOT_BYTES = 4096;
export const DATA_START = 2 * ROOT_BYTES;

/** @type {Root} */
export const EMPTY_ROOT = { format: FORMAT, sequence: 0, revision: "0" };

const CRC_TABLE = Uint32Array.from({ length: 256 }, (_, crc) => {
  for (let bit = 0; bit < 8; bit += 1) crc = crc & 1 ? 0xedb88320 ^ (crc >>> 1) : crc >>> 1;
  return crc;
});

/** @param {Uint8Array} bytes */
export function crc32(bytes) {
  let crc = ~0;
  for (let at = 0; at < bytes.length; at += 1) crc = CRC_TABLE[(crc ^ bytes[at]) & 0xff] ^ (crc >>> 8);
  return ~crc >>> 0;
}

/** @param {Root | Table} value */
export const encode = (value) => new TextEncoder().encode(JSON.stringify(value));
/** @param {Uint8Array} bytes */
const decode = (bytes) => JSON.parse(new TextDecoder().decode(bytes));
const damaged = () =>
  new Error("the store's file is damaged, and was left as it is; import an export into a new store");

/**
 * @param {File} file
 * @param {Extent} extent
 */
export function read(file, { offset, length }) {
  const bytes = new Uint8Array(length);
  if (length > 0 && file.read(bytes, { at: offset }) !== length) throw damaged();
  return bytes;
}

/**
 * @param {File} file
 * @param {number} offset
 * @param {Uint8Array} bytes
 */
export function write(file, offset, bytes) {
  if (bytes.length > 0 && file.write(bytes, { at: offset }) !== bytes.length) {
    throw new Error("the browser wrote only part of the data; the disk may be full");
  }
}

/**
 * @param {File} file
 * @returns {Root}
 */
export function readRoot(file) {
  const bytes = new Uint8Array(DATA_START);
  // A file grows only after its first root is safe, so a short one has never held a commit.
  if (file.read(bytes, { at: 0 }) < ROOT_BYTES) return EMPTY_ROOT;
  const view = new DataView(bytes.buffer);
  const [root] = [0, ROOT_BYTES]
    .flatMap((at) => {
      const json = bytes.subarray(at + 8, at + 8 + view.getUint32(at + 4, true));
      return json.length > 0 && crc32(json) === view.getUint32(at, true) ? [decode(json)] : [];
    })
    .sort((a, b) => b.sequence - a.sequence);
  if (!root) throw damaged();
  if (root.format !== FORMAT) throw new Error("the store's file was written by a newer release; upgrade to open it");
  return root;
}

/**
 * Overwrites the older root, so that a torn write leaves the newer one standing.
 * @param {File} file
 * @param {Root} root
 */
export function writeRoot(file, root) {
  const json = encode(root);
  const bytes = new Uint8Array(8 + json.length);
  const view = new DataView(bytes.buffer);
  view.setUint32(0, crc32(json), true);
  view.setUint32(4, json.length, true);
  bytes.set(json, 8);
  write(file, (root.sequence % 2) * ROOT_BYTES, bytes);
  file.flush();
}

/**
 * @param {File} file
 * @param {TablePointer} pointer
 * @returns {Table}
 */
export function readTable(file, pointer) {
  const bytes = read(file, pointer);
  if (crc32(bytes) !== pointer.crc) throw damaged();
  return decode(bytes);
}
