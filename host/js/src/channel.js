// Calls from the application's thread to the worker that holds the component.
import { MemorandumError, messageOf } from "./error.js";

/** @import { ErrorCode } from "./error.js" */
/** @import { Progress } from "./shapes.js" */

/** @typedef {{ name: string, request: object }} Call */
/** @typedef {{ reply: unknown } | { code: ErrorCode, message: string } | { progress: Progress }} Answer */

/**
 * @typedef {object} Thread
 * @property {(call: Call) => void} send
 * @property {() => unknown} terminate
 * @property {() => void} [idle] told when no call is outstanding
 * @property {(progress: Progress) => void} [onProgress]
 */

/** The application's end. The worker answers in the order called. */
export class Channel {
  #thread;
  /** @type {{ resolve: (reply: any) => void, reject: (error: Error) => void }[]} */
  #waiting = [];
  /** @type {MemorandumError | undefined} */
  #ended;
  /** @type {Promise<unknown>} */
  #last = Promise.resolve();

  /** @param {Thread} thread */
  constructor(thread) {
    this.#thread = thread;
  }

  /**
   * @param {string} name
   * @param {object} request
   * @returns {Promise<any>}
   */
  call(name, request) {
    if (this.#ended) return Promise.reject(this.#ended);
    const reply = new Promise((resolve, reject) => {
      this.#thread.send({ name, request });
      this.#waiting.push({ resolve, reject });
    });
    this.#last = reply.catch(() => {});
    return reply;
  }

  /**
   * Has the worker open its store, and ends the worker if it cannot.
   * @param {object} place
   */
  async open(place) {
    try {
      await this.call("open", place);
    } catch (error) {
      await this.close();
      throw error;
    }
  }

  /** @param {Answer} answer */
  receive(answer) {
    if ("progress" in answer) return this.#thread.onProgress?.(answer.progress);
    const caller = this.#waiting.shift();
    if (this.#waiting.length === 0) this.#thread.idle?.();
    if ("reply" in answer) caller?.resolve(answer.reply);
    else caller?.reject(new MemorandumError(answer.code, answer.message));
  }

  /** @param {string} cause why the worker is gone */
  fail(cause) {
    this.#ended ??= new MemorandumError("unavailable", `The store's worker stopped (${cause}). Open the store again.`);
    for (const caller of this.#waiting.splice(0)) caller.reject(this.#ended);
  }

  async close() {
    this.#ended ??= new MemorandumError("unavailable", "The store is closed. Open it again.");
    await this.#last;
    await this.#thread.terminate();
  }
}

/**
 * The worker's end: runs one call at a time. The first is `open`.
 * @param {(place: any) => Promise<(name: string, request: object) => Promise<unknown>>} open
 * @param {(answer: Answer) => void} send
 * @returns {(call: Call) => void}
 */
export function answerCalls(open, send) {
  /** @type {Awaited<ReturnType<typeof open>>} */
  let run;
  let queue = Promise.resolve();
  return ({ name, request }) => {
    queue = queue.then(async () => {
      try {
        let reply;
        if (name === "open") run = await open(request);
        else reply = await run(name, request);
        send({ reply });
      } catch (error) {
        send({ code: error instanceof MemorandumError ? error.code : "unavailable", message: messageOf(error) });
      }
    });
  };
}
