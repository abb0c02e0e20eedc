/** A tab that is closed in mid-call can give up its lock a moment before its file. */
const RETRIES = 100;
const RETRY_MILLISECONDS = 50;

/**
 * A file in the origin's private file system that tabs take turns with. Nothing is held between
 * turns, so a tab that is frozen in the background blocks no other.
 */
export class SharedFile {
  #name;
  /** @type {FileSystemFileHandle | undefined} */
  #file;

  /** @param {string} name */
  constructor(name) {
    this.#name = name;
  }

  /**
   * @template T
   * @param {(handle: FileSystemSyncAccessHandle) => T | Promise<T>} action
   * @returns {Promise<T>}
   */
  use(action) {
    return navigator.locks.request(`memorandum/${this.#name}`, async () => {
      const handle = await this.#open();
      try {
        return await action(handle);
      } finally {
        handle.close();
      }
    });
  }

  async #open() {
    for (let attempt = 0; ; attempt += 1) {
      try {
        this.#file ??= await this.#find();
        return await this.#file.createSyncAccessHandle();
      } catch (error) {
        const { name, message } = /** @type {DOMException} */ (error);
        // NotFoundError: the site's data was cleared while this tab was open.
        const passing = ["NoModificationAllowedError", "InvalidStateError", "NotFoundError"].includes(name);
        if (!passing || attempt === RETRIES) {
          throw new Error(`The browser would not open the store's file (${name}: ${message})`, { cause: error });
        }
        this.#file = undefined;
        await new Promise((resolve) => setTimeout(resolve, RETRY_MILLISECONDS));
      }
    }
  }

  async #find() {
    const root = await navigator.storage.getDirectory();
    const folder = await root.getDirectoryHandle("memorandum", { create: true });
    return folder.getFileHandle(this.#name, { create: true });
  }
}
