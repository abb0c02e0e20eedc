/** Opening is retried, because a tab that is closed in mid-call can release its lock just before its file. */
const RETRIES = 100;
const RETRY_MILLISECONDS = 50;
/** Taking the lock and opening the file cost as much as a recall, so a burst of calls shares a turn. */
const TURN_MILLISECONDS = 50;

/**
 * A file in the origin's private file system that tabs take turns with. Nothing is held between
 * turns, so an idle tab that is frozen in the background blocks no other.
 */
export class SharedFile {
  #name;
  /** @type {FileSystemFileHandle | undefined} */
  #file;
  /** @type {{ handle: FileSystemSyncAccessHandle, until: number, unlock: () => void } | undefined} */
  #turn;
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  #timer;

  /** @param {string} name */
  constructor(name) {
    this.#name = name;
  }

  /**
   * Calls must not overlap.
   * @template T
   * @param {(handle: FileSystemSyncAccessHandle) => T | Promise<T>} action
   * @returns {Promise<T>}
   */
  async use(action) {
    clearTimeout(this.#timer);
    const { handle, until } = (this.#turn ??= await this.#takeTurn());
    try {
      return await action(handle);
    } finally {
      const left = until - performance.now();
      if (left > 0) this.#timer = setTimeout(() => this.#endTurn(), left);
      else this.#endTurn();
    }
  }

  /** Web Locks are granted in the order asked, so a busy tab cannot starve another. */
  async #takeTurn() {
    /** @type {() => void} */
    const unlock = await new Promise((granted, refused) => {
      const hold = () => new Promise((release) => granted(() => release(undefined)));
      navigator.locks.request(`memorandum/${this.#name}`, hold).catch(refused);
    });
    try {
      return { handle: await this.#open(), until: performance.now() + TURN_MILLISECONDS, unlock };
    } catch (error) {
      unlock();
      throw error;
    }
  }

  #endTurn() {
    const turn = this.#turn;
    this.#turn = undefined;
    try {
      turn?.handle.close();
    } finally {
      turn?.unlock();
    }
  }

  async #open() {
    for (let attempt = 0; ; attempt += 1) {
      try {
        this.#file ??= await this.#find();
        return await this.#file.createSyncAccessHandle();
      } catch (error) {
        const { name, message } = /** @type {DOMException} */ (error);
        // NotFoundError: the site's data was cleared while this tab was open.
        const mayPass = ["NoModificationAllowedError", "InvalidStateError", "NotFoundError"].includes(name);
        if (!mayPass || attempt === RETRIES) {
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
