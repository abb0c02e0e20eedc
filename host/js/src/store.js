import { readArguments } from "./arguments.js";
import { messageOf } from "./error.js";
import { results } from "./results.js";
import { exportLines, importLines } from "./transfer.js";

/** @import { Channel } from "./channel.js" */
/** @import * as Shapes from "./shapes.js" */

/** An open store of memories. Every method rejects with a `MemorandumError`. */
export class Store {
  #channel;
  /** @type {Set<Promise<unknown>>} */
  #transfers = new Set();
  #location;
  #within;

  /**
   * Use `open`.
   * @param {Channel} channel
   * @param {string} location
   * @param {string} [scope]
   */
  constructor(channel, location, scope) {
    this.#channel = channel;
    this.#location = location;
    this.#within = scope;
  }

  /**
   * Remembers a text. With a key, it replaces the memory that held that key.
   * @param {Shapes.StoreArguments} request
   * @returns {Promise<Shapes.StoreResult>}
   */
  store(request) {
    return this.#run("store", request);
  }

  /**
   * Searches by meaning and by keyword. Current memories come first.
   * @param {Shapes.RecallArguments} request
   * @returns {Promise<Shapes.RecallResult>}
   */
  recall(request) {
    return this.#run("recall", request);
  }

  /**
   * Stores a new version of a memory, and keeps the old one as history.
   * @param {Shapes.CorrectArguments} request
   * @returns {Promise<Shapes.CorrectResult>}
   */
  correct(request) {
    return this.#run("correct", request);
  }

  /**
   * One memory, with what it replaced and what replaced it.
   * @param {Shapes.GetArguments} request
   * @returns {Promise<Shapes.GetResult>}
   */
  get(request) {
    return this.#run("get", request);
  }

  /**
   * Lists memories, newest first.
   * @param {Shapes.RecentArguments} [request]
   * @returns {Promise<Shapes.RecentResult>}
   */
  recent(request) {
    return this.#run("recent", request);
  }

  /**
   * Erases for good, down to the bytes of the store.
   * @param {Shapes.ForgetArguments} request
   * @returns {Promise<Shapes.ForgetResult>}
   */
  forget(request) {
    return this.#run("forget", request);
  }

  /**
   * Scopes and categories, with their counts and recent keys.
   * @param {Record<string, never>} [request]
   * @returns {Promise<Shapes.Overview>}
   */
  overview(request) {
    return this.#run("overview", request);
  }

  /**
   * The current memories that matter to a query, within a token budget.
   * @param {Shapes.ContextArguments} [request]
   * @returns {Promise<Shapes.ContextResult>}
   */
  context(request) {
    return this.#run("context", request);
  }

  /**
   * Does the index work that waits. Optional: it keeps a large store quick.
   * @param {Shapes.MaintainArguments} [request]
   * @returns {Promise<Shapes.MaintainResult>}
   */
  maintain(request) {
    return this.#run("maintain", request);
  }

  /**
   * Answers `degraded`, with the cause, where another call would reject.
   * @param {Record<string, never>} [request]
   * @returns {Promise<Shapes.Health>}
   */
  async health(request) {
    readArguments("health", request);
    const location = this.#location;
    try {
      const [health, bytes] = await Promise.all([this.#run("health"), this.#channel.call("size", {})]);
      return { ...health, store: { location, encrypted: false, bytes } };
    } catch (error) {
      return { status: "degraded", cause: messageOf(error), store: { location, encrypted: false } };
    }
  }

  /**
   * Adds the memories of a JSON Lines file, a batch at a time. Running it again adds nothing twice,
   * so that is also how to resume after a failure.
   * @param {string | Blob} source
   * @param {Shapes.ImportOptions} [options]
   * @returns {Promise<Shapes.ImportResult>}
   */
  import(source, options) {
    return this.#track(importLines(this.#channel, this.#within, source, options));
  }

  /**
   * Every memory with all its history, as JSON Lines.
   * @param {Shapes.ExportOptions} [options]
   * @returns {Promise<string>}
   */
  export(options) {
    return this.#track(exportLines(this.#channel, this.#within, options));
  }

  /**
   * Waits for the calls already made, then frees the worker and the model.
   * @returns {Promise<void>}
   */
  async close() {
    await Promise.allSettled(this.#transfers);
    return this.#channel.close();
  }

  /**
   * An import or export is many calls, all of which `close` must wait for.
   * @template T
   * @param {Promise<T>} transfer
   */
  #track(transfer) {
    this.#transfers.add(transfer);
    return transfer.finally(() => this.#transfers.delete(transfer));
  }

  /**
   * @param {keyof typeof results} operation
   * @param {object} [given]
   * @returns {Promise<any>}
   */
  async #run(operation, given) {
    const request = { ...readArguments(operation, given), within: this.#within };
    return results[operation](await this.#channel.call(operation, request), request);
  }
}
