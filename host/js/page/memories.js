// The main view: the list, the open memory, and what can be done to them.
import { address, go } from "./address.js";
import { move, pin, tag } from "./bulk.js";
import { drawDetail } from "./detail.js";
import { question } from "./dialog.js";
import { find } from "./dom.js";
import { addMemory, correctMemory, keepAsFact } from "./editor.js";
import { codeOf } from "./errors.js";
import { Filters, searchOf } from "./filters.js";
import { Finder } from "./finder.js";
import { forgetOne, forgetSeveral } from "./forget.js";
import { listenToKeys } from "./keyboard.js";
import { drawOverview } from "./overview.js";
import { restore } from "./revision.js";
import { Selection } from "./selection.js";
import { endOf } from "./time.js";
import { toast, toastFailure } from "./toast.js";
import { quoted } from "./wording.js";

/** @import { Address, Desk } from "./contract.js" */
/** @import { Saved } from "./editor.js" */
/** @import { GetResult, Memory } from "../src/shapes.js" */

export class Memories {
  #desk;
  #filters;
  #selection = new Selection((action, chosen) => this.#actOnSeveral(action, chosen).catch(toastFailure));
  #finder;
  /** @type {string | undefined} */
  #searched;
  /** @type {GetResult | undefined} */
  #chain;
  /** @type {Saved | undefined} */
  #saved;
  /** Numbers the side panel's requests, so that a slow answer cannot overwrite a later one. */
  #turn = 0;

  /** @param {Desk} desk */
  constructor(desk) {
    this.#desk = desk;
    this.#filters = new Filters(desk);
    this.#finder = new Finder(desk, this.#selection, (id) => this.#open(id));
    const erase = () => (this.#selection.chosen.length > 0 ? find("#bulk [data-action=forget]").click() : this.#actOnFocused("forget"));
    const writing = {
      n: () => this.add(),
      c: () => this.#actOnFocused("correct"),
      x: () => this.#selection.toggle(focusedId() ?? ""),
      Delete: erase,
      // The key that a Mac labels "delete".
      Backspace: erase,
    };
    listenToKeys({
      ...(desk.backend.mayWrite && writing),
      "/": () => {
        this.#close();
        find("#query").focus();
      },
      Escape: () => (this.#chain ? this.#close() : this.#deselect()),
    });
  }

  /** @param {Address} values */
  show(values) {
    this.#filters.endTyping();
    this.#filters.show(values);
    drawOverview(this.#desk, values);
    const search = searchOf(values);
    if (JSON.stringify(search) !== this.#searched) this.#finder.search(search);
    this.#searched = JSON.stringify(search);
    return this.#showDetail(values.memory);
  }

  refresh() {
    const values = address();
    this.#filters.show(values);
    drawOverview(this.#desk, values);
    return Promise.all([this.#finder.reload(), this.#showDetail(values.memory)]);
  }

  /** The list is no longer on screen, and will be out of date when it comes back. */
  hide() {
    this.#searched = undefined;
    this.#turn += 1;
    this.#draw(undefined);
  }

  async add() {
    const { backend, own } = this.#desk;
    await this.#afterSaving(await addMemory(backend, (address().project ?? own ?? "").trim()));
  }

  /** @param {string} id */
  #open(id) {
    go({ ...searchOf(address()), memory: id });
    find("#detail").focus({ preventScroll: true });
  }

  #close = () => go(searchOf(address()));

  #deselect() {
    const hadFocus = find("#bulk").contains(document.activeElement);
    this.#selection.clear();
    if (hadFocus) this.#finder.focus();
  }

  /** @param {string | undefined} id */
  async #showDetail(id) {
    const turn = (this.#turn += 1);
    if (!id) return this.#draw(undefined);
    find("#detail").ariaBusy = "true";
    try {
      const chain = await this.#desk.backend.get({ id });
      if (turn === this.#turn) this.#draw(chain);
    } catch (error) {
      if (turn !== this.#turn) return;
      find("#detail").ariaBusy = "false";
      const wasShown = this.#chain?.memory.id === id;
      if (!wasShown) toastFailure(error);
      if (!wasShown || codeOf(error) === "not_found") go(searchOf(address()), { replace: true });
    }
  }

  /** @param {GetResult | undefined} chain */
  #draw(chain) {
    const [panel, before] = [find("#detail"), this.#chain?.memory.id];
    const hadFocus = panel.contains(document.activeElement);
    this.#chain = chain;
    this.#finder.mark(chain?.memory.id);
    panel.hidden = !chain;
    panel.ariaBusy = "false";
    find("#overview").hidden = Boolean(chain);
    document.body.classList.toggle("reading", Boolean(chain));
    if (this.#saved?.memory.id !== chain?.memory.id) this.#saved = undefined;
    if (!chain) {
      panel.replaceChildren();
      if (hadFocus) this.#finder.focus(before);
      return;
    }
    const setting = { similar: this.#saved?.similar ?? [], asOf: endOf(address().as_of), mayWrite: this.#desk.backend.mayWrite };
    drawDetail(chain, setting, {
      open: (id) => this.#open(id),
      close: this.#close,
      act: (action) => this.#act(action, chain).catch(toastFailure),
      filter: (values) => go({ ...searchOf(address()), ...values }),
    });
    if (before === chain.memory.id) return;
    find(".side").scrollTop = 0;
    panel.focus({ preventScroll: true });
  }

  /**
   * A key acts on the card that has the focus, or else on the open memory.
   * @param {string} action
   */
  async #actOnFocused(action) {
    const id = focusedId() ?? this.#chain?.memory.id;
    try {
      const chain = id && (await this.#desk.backend.get({ id }));
      // The key may have been pressed again while the store was slow.
      if (chain && !document.querySelector("dialog[open]")) await this.#act(action, chain);
    } catch (error) {
      toastFailure(error);
    }
  }

  /**
   * @param {string} action
   * @param {GetResult} chain
   */
  async #act(action, chain) {
    const { backend } = this.#desk;
    const { memory } = chain;
    const newest = chain.replaced_by.at(-1);
    if (action === "forget") {
      const message = await forgetOne(backend, chain);
      if (message && address().memory === memory.id) go(searchOf(address()), { replace: true });
      await this.#afterChanging(message);
    } else if (action === "pin") {
      await this.#afterChanging(await pin(backend, [memory], !memory.pinned));
    } else if (memory.speaker) {
      await this.#afterSaving(await keepAsFact(backend, memory));
    } else if (action === "restore" || (memory.status === "superseded" && !newest)) {
      const dialog = question("Restore this version?", `${quoted(memory.text)} becomes the newest version. The history stays.`, "Restore");
      const restored = await dialog.run(() => restore(backend, memory, newest));
      await this.#afterSaving(restored && { memory: restored, similar: [], message: "Restored", wasLeft: dialog.wasLeft });
    } else if (newest) {
      toast("That memory has a newer version, which is the one to correct.");
      this.#open(newest.id);
    } else {
      await this.#afterSaving(await correctMemory(backend, memory));
    }
  }

  /**
   * @param {string} action
   * @param {Memory[]} chosen
   */
  async #actOnSeveral(action, chosen) {
    if (action === "none") return this.#deselect();
    const { backend } = this.#desk;
    const change = { move, tag, forget: forgetSeveral }[action];
    let message;
    try {
      message = await (change ? change(backend, chosen) : pin(backend, chosen, action === "pin"));
      if (message) this.#deselect();
    } finally {
      // Some may have changed, even if others could not.
      await (message ? this.#afterChanging(message) : this.#desk.changed());
    }
  }

  /** @param {string | undefined} message */
  async #afterChanging(message) {
    if (!message) return;
    toast(message);
    await this.#desk.changed();
  }

  /** @param {Saved | undefined} saved */
  async #afterSaving(saved) {
    if (!saved) return;
    const { own } = this.#desk;
    const { id, scope, text } = saved.memory;
    if (!saved.wasLeft && (!own || !scope || scope === own)) {
      this.#saved = saved;
      this.#open(id);
    }
    await this.#afterChanging(saved.wasLeft ? `${saved.message}: ${quoted(text)}` : saved.message);
  }
}

const focusedId = () => document.activeElement?.closest("#results li")?.querySelector("button")?.dataset.id;
