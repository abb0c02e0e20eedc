// The part of wasi:filesystem that the files component calls, over node:fs. `sync` is a real fsync,
// of folders too.
import * as fs from "node:fs";
import { isAbsolute, join } from "node:path";

/** @import { DescriptorFlags, ErrorCode, OpenFlags } from "../../generated/interfaces/wasi-filesystem-types.js" */

/** @type {Record<string, ErrorCode>} */
const ERROR_CODES = {
  EACCES: "access",
  EBUSY: "busy",
  EDQUOT: "quota",
  EEXIST: "exist",
  EFBIG: "file-too-large",
  EINVAL: "invalid",
  EISDIR: "is-directory",
  ELOOP: "loop",
  EMLINK: "too-many-links",
  ENAMETOOLONG: "name-too-long",
  ENOENT: "no-entry",
  ENOMEM: "insufficient-memory",
  ENOSPC: "insufficient-space",
  ENOTDIR: "not-directory",
  ENOTEMPTY: "not-empty",
  ENOTSUP: "unsupported",
  EPERM: "not-permitted",
  EROFS: "read-only",
  EXDEV: "cross-device",
};

/**
 * Gives a system error the payload that the bindings return to the component. Any other is a trap.
 * @template T
 * @param {() => T} action
 */
function attempt(action) {
  try {
    return action();
  } catch (error) {
    const failure = /** @type {NodeJS.ErrnoException} */ (error);
    throw failure.syscall ? Object.assign(failure, { payload: ERROR_CODES[failure.code ?? ""] ?? "io" }) : error;
  }
}

/** @param {fs.Dirent | fs.BigIntStats} entry */
function typeOf(entry) {
  if (entry.isDirectory()) return "directory";
  return entry.isFile() ? "regular-file" : "unknown";
}

class DirectoryEntryStream {
  #entries;

  /** @param {fs.Dirent[]} entries */
  constructor(entries) {
    this.#entries = entries;
  }

  readDirectoryEntry() {
    const entry = this.#entries.pop();
    return entry && { type: typeOf(entry), name: entry.name };
  }
}

/** Node has no `openat`, so a folder's descriptor resolves names by the path it was opened at. */
class Descriptor {
  #path;
  #fd;

  /**
   * @param {string} path
   * @param {number} flags
   */
  constructor(path, flags) {
    this.#path = path;
    this.#fd = attempt(() => fs.openSync(path, flags, 0o600));
  }

  /**
   * @param {object} _pathFlags
   * @param {string} path
   * @param {OpenFlags} how
   * @param {DescriptorFlags} access
   */
  openAt(_pathFlags, path, how, access) {
    const { O_RDONLY, O_RDWR, O_CREAT, O_EXCL, O_TRUNC, O_DIRECTORY } = fs.constants;
    const flags =
      (access.write ? O_RDWR : O_RDONLY) |
      (how.create ? O_CREAT : 0) |
      (how.exclusive ? O_EXCL : 0) |
      (how.truncate ? O_TRUNC : 0) |
      (how.directory ? O_DIRECTORY : 0);
    return new Descriptor(this.#resolve(path), flags);
  }

  /**
   * @param {bigint} length
   * @param {bigint} offset
   */
  read(length, offset) {
    const buffer = new Uint8Array(Number(length));
    const read = attempt(() => fs.readSync(this.#fd, buffer, 0, buffer.length, Number(offset)));
    return [buffer.subarray(0, read), read === 0 && length > 0n];
  }

  /**
   * @param {Uint8Array} buffer
   * @param {bigint} offset
   */
  write(buffer, offset) {
    return BigInt(attempt(() => fs.writeSync(this.#fd, buffer, 0, buffer.length, Number(offset))));
  }

  stat() {
    const status = attempt(() => fs.fstatSync(this.#fd, { bigint: true }));
    return { type: typeOf(status), linkCount: status.nlink, size: status.size };
  }

  sync() {
    // Windows cannot flush a folder.
    if (process.platform === "win32" && this.stat().type === "directory") return;
    attempt(() => fs.fsyncSync(this.#fd));
  }

  readDirectory() {
    return new DirectoryEntryStream(attempt(() => fs.readdirSync(this.#path, { withFileTypes: true })));
  }

  /** @param {string} path */
  createDirectoryAt(path) {
    attempt(() => fs.mkdirSync(this.#resolve(path), 0o700));
  }

  /**
   * @param {object} _pathFlags
   * @param {string} from
   * @param {Descriptor} folder
   * @param {string} to
   */
  linkAt(_pathFlags, from, folder, to) {
    attempt(() => fs.linkSync(this.#resolve(from), folder.#resolve(to)));
  }

  /**
   * @param {string} from
   * @param {Descriptor} folder
   * @param {string} to
   */
  renameAt(from, folder, to) {
    attempt(() => fs.renameSync(this.#resolve(from), folder.#resolve(to)));
  }

  /** @param {string} path */
  unlinkFileAt(path) {
    attempt(() => fs.unlinkSync(this.#resolve(path)));
  }

  /** @param {string} path */
  removeDirectoryAt(path) {
    attempt(() => fs.rmdirSync(this.#resolve(path)));
  }

  [Symbol.dispose ?? Symbol.for("dispose")]() {
    fs.closeSync(this.#fd);
  }

  /** @param {string} path */
  #resolve(path) {
    if (isAbsolute(path) || path.split(/[\\/]/).includes("..")) {
      throw Object.assign(new Error(`${path} is outside the store`), { payload: "not-permitted" });
    }
    return join(this.#path, path);
  }
}

/**
 * @param {string} folder the only one that the component can reach
 * @param {string} name what the component knows it as
 */
export function filesystemImports(folder, name) {
  const getDirectories = () => (fs.existsSync(folder) ? [[new Descriptor(folder, fs.constants.O_RDONLY), name]] : []);
  return {
    "wasi:filesystem/preopens": { getDirectories },
    "wasi:filesystem/types": { Descriptor, DirectoryEntryStream },
  };
}
