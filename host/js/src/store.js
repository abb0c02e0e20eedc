import { asJson } from "./arguments.js";
import { MemorandumError, messageOf } from "./error.js";
import { ARGUMENT_NAMES } from "./argument-names.js";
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

  // operations.d.ts declares these methods. One that is written out below takes precedence.
  static {
    for (const name of Object.keys(ARGUMENT_NAMES).filter((name) => !Object.hasOwn(Store.prototype, name))) {
      /** @type {(this: Store, request?: object) => Promise<unknown>} */
      const value = function (request) {
        return this.#run(name, request);
      };
      Object.defineProperty(Store.prototype, name, { value, writable: true, configurable: true });
    }
  }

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
   * Answers `degraded`, with the cause, where another call would reject.
   * @param {Record<string, never>} [request]
   * @returns {Promise<Shapes.Health>}
   */
  async health(request) {
    const location = this.#location;
    try {
      const [health, bytes] = await Promise.all([this.#run("health", request), this.#channel.call("size", {})]);
      return { ...health, store: { location, encrypted: false, bytes } };
    } catch (error) {
      if (error instanceof MemorandumError && error.code === "invalid_input") throw error;
      return { status: "degraded", cause: messageOf(error), store: { location, encrypted: false } };
    }
  }

  /**
   * Runs an operation for a model, as its MCP tool does: the arguments are read leniently, and a long result is cut.
   * @param {string} operation
   * @param {object} [request]
   * @returns {Promise<any>}
   */
  asTool(operation, request) {
    return this.#run(operation, request, { bounded: true, listed_only: true });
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
   * @param {string} operation
   * @param {object} [given]
   * @param {object} [manner] as wit/api.wit describes a caller
   * @returns {Promise<any>}
   */
  async #run(operation, given, manner = { strict: true }) {
    const caller = JSON.stringify({ ...manner, scope: this.#within, utc_offset: -60 * new Date().getTimezoneOffset() });
    return JSON.parse(await this.#channel.call("call", { operation, json: asJson(operation, given), caller }));
  }
}
