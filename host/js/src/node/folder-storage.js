// Storage in a folder, by the same component that `memorandum-wasi.wasm` is composed with: one
// implementation of the format, so Node and the wasmtime CLI cannot disagree about it.
import { instantiate } from "../../generated/files.js";
import { modules } from "../../generated/files.modules.js";
import { random } from "../wasi.js";
import { compile } from "./compile.js";
import { filesystemImports } from "./filesystem.js";

const compiled = await compile(modules);

/** @param {string} folder */
export async function folderStorage(folder) {
  const imports = /** @type {any} */ ({ ...filesystemImports(folder, "/data"), "wasi:random/random": random });
  const { storage, _util } = await instantiate((name) => compiled[name], imports);
  return { storage, release: _util.stop };
}
