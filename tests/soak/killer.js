// Killing commands while they write, and counting where the kills landed.
import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";

import { minutes } from "../deadlines/processes.js";
import { outcomeOf } from "../e2e/wire.js";

/** The window widens after a kill in time, and narrows after one too late. These leave about one in five too late. */
const [WIDEN, NARROW] = [1.06, 0.8];

export class Killer {
  /** The processes that died of a kill, each after it had begun to write. */
  kills = 0;
  /** Those of them that had not finished their work. */
  midway = 0;
  /** A kill comes within so many milliseconds of the first write. */
  #window = 20;
  #wanted;
  #roll;

  constructor(wanted, roll) {
    [this.#wanted, this.#roll] = [wanted, roll];
  }

  /** From then on it lets commands run to their end. */
  get isDone() {
    return this.kills >= this.#wanted;
  }

  /** Runs a command, and kills it at a random moment after its first write to any of `watched`. */
  async run(store, words, { input, watched = [store] } = {}) {
    const signs = async () => (await Promise.all(watched.map((it) => it.writes()))).flatMap((all, n) => all.map((sign) => `${n} ${sign}`));
    const before = new Set(await signs());
    const child = store.start(words, { timeout: minutes(5), killSignal: "SIGABRT" });
    const outcome = outcomeOf(child);
    child.stdin.on("error", () => {}).end(input);

    let [wrote, runs] = [false, true];
    while (runs && !wrote) {
      await sleep(1);
      runs = child.exitCode === null && child.signalCode === null;
      wrote = (await signs()).some((sign) => !before.has(sign));
    }
    const delay = (this.#window * this.#roll(1000)) / 1000;
    const timer = wrote && !this.isDone && setTimeout(() => child.kill("SIGKILL"), delay);
    const { status, signal, stdout, stderr } = await outcome;
    clearTimeout(timer);
    const died = signal === "SIGKILL";
    assert.ok(died || status === 0, `${words.join(" ")} ended with ${signal ?? status}: ${stdout}${stderr}`);
    for (const it of watched) await it.settle?.();
    if (died) this.kills++;
    else if (wrote) this.#window *= NARROW;
    return { died, wrote, stdout };
  }

  /** Takes note of whether the last kill left work undone. */
  landed(isMidway) {
    this.midway += Number(isMidway);
    this.#window *= isMidway ? WIDEN : NARROW;
  }

  /** Runs a command until it reaches its end, and gives its output. A kill was midway if the next run had to write. */
  async untilDone(store, words, { afterKill, ...options } = {}) {
    for (let tries = 0; ; tries++) {
      const { died, wrote, stdout } = await this.run(store, words, options);
      if (tries > 0) this.landed(wrote);
      if (!died) return stdout;
      await afterKill?.();
    }
  }
}
