// Runs the command line's importers, which are compiled to readers.wasm, on one file.
// The module follows the canonical ABI for `read: func(name: string, content: list<u8>) -> string`.

/**
 * @typedef {object} Readers
 * @property {WebAssembly.Memory} memory
 * @property {(old: number, oldLength: number, align: number, length: number) => number} cabi_realloc
 * @property {(name: number, nameLength: number, content: number, contentLength: number) => number} read
 */

/** @param {File} file */
async function read(file) {
  const code = await (await fetch(new URL("./readers.wasm", import.meta.url))).arrayBuffer();
  const readers = /** @type {Readers} */ (/** @type {unknown} */ ((await WebAssembly.instantiate(code)).instance.exports));
  /** @type {(bytes: Uint8Array) => [pointer: number, length: number]} */
  const lend = (bytes) => {
    const pointer = readers.cabi_realloc(0, 0, 1, bytes.length) >>> 0;
    new Uint8Array(readers.memory.buffer).set(bytes, pointer);
    return [pointer, bytes.length];
  };
  const [name, content] = [new TextEncoder().encode(file.name), new Uint8Array(await file.arrayBuffer())];
  const reply = readers.read(...lend(name), ...lend(content)) >>> 0;
  const [pointer, length] = new Uint32Array(readers.memory.buffer, reply, 2);
  return JSON.parse(new TextDecoder().decode(new Uint8Array(readers.memory.buffer, pointer, length)));
}

onmessage = ({ data }) => read(data).then(postMessage, () => postMessage(null));
