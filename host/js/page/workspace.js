// The frame around the views. It shows the one that the address names, and keeps it in step with the store.
import { address, followAddress } from "./address.js";
import { Conversation } from "./conversation.js";
import { element, fill, find, isolated } from "./dom.js";
import { exportFile } from "./export.js";
import { importFiles } from "./import.js";
import { Memories } from "./memories.js";
import { drawNotices, drawProblem } from "./notices.js";
import { Preview } from "./preview.js";
import { Review } from "./review.js";
import { Status } from "./status.js";
import { toastFailure } from "./toast.js";

/** @import { Backend, Desk, View } from "./contract.js" */

const QUEUE_MILLISECONDS = 5000;

/** @implements {Desk} */
export class Workspace {
  /** @type {Desk["health"]} */
  health = { status: "ok", store: { location: "", encrypted: false } };
  /** @type {Desk["projects"]} */
  projects = [];
  /** @type {string | undefined} */
  own;
  /** @type {string[]} */
  categories = [];
  /** @type {Map<string, View>} */
  #views = new Map();
  /** @type {View | undefined} */
  #view;
  #otherTabs = new BroadcastChannel("memorandum-page");
  #refreshes = 0;
  #queueTimer = 0;

  /** @param {Backend} backend */
  constructor(backend) {
    this.backend = backend;
  }

  async open() {
    const { backend } = this;
    await this.refresh();
    const memories = new Memories(this);
    this.#views
      .set("memories", memories)
      .set("review", new Review(this))
      .set("preview", new Preview(this))
      .set("status", new Status(this))
      .set("conversation", new Conversation(this));
    this.#drawFrame(memories);
    this.#otherTabs.onmessage = () => this.refresh();
    // An assistant may have written to the store while the person was elsewhere.
    document.onvisibilitychange = () => document.hidden || this.refresh();
    followAddress(backend.owner, () => this.#follow());
    // Some browsers ask the person, so this is not waited for.
    backend.browser?.askToKeep().then(() => drawNotices(this));
  }

  changed() {
    this.#otherTabs.postMessage("changed");
    return this.refresh();
  }

  async refresh() {
    const { backend } = this;
    const turn = (this.#refreshes += 1);
    const main = find("#app");
    main.ariaBusy = "true";
    const [health, listed, overview] = await Promise.allSettled([backend.health(), backend.scopes(), backend.overview()]);
    if (turn !== this.#refreshes) return;
    if (health.status === "fulfilled") this.health = health.value;
    if (overview.status === "fulfilled") this.categories = overview.value.categories.map(({ name }) => name);
    if (listed.status === "fulfilled") {
      const { scopes, own } = listed.value;
      [this.own, this.projects] = [own, scopes.filter(({ name }) => !own || !name || name === own)];
    }
    fill(find("#categories"), ...this.categories.map((name) => new Option(name)));
    fill(find("#projects"), ...this.projects.filter(({ name }) => name).map(({ name }) => new Option(name)));

    const [failure] = [health, listed, overview].flatMap((result) => (result.status === "rejected" ? [result.reason] : []));
    drawProblem(this, (health.status === "fulfilled" && health.value.cause) || failure);
    this.#watchQueue();
    await Promise.all([this.#view?.refresh(), drawNotices(this)]);
    if (turn === this.#refreshes) main.ariaBusy = "false";
  }

  /** Polls the count of queued memories until it is zero, without redrawing the list under the reader. */
  #watchQueue() {
    window.clearTimeout(this.#queueTimer);
    if (!this.health.queued) return;
    this.#queueTimer = window.setTimeout(async () => {
      this.health = await this.backend.health().catch(() => this.health);
      this.#views.get("status")?.refresh();
      drawNotices(this);
      this.#watchQueue();
    }, QUEUE_MILLISECONDS);
  }

  /** @param {Memories} memories */
  #drawFrame(memories) {
    const { whose, mayWrite, signOut } = this.backend;
    const mark = (/** @type {string} */ text) => element("span", { className: "badge" }, text);
    fill(find("#whose"), isolated(whose), this.own && mark(`Only ${this.own}`), !mayWrite && mark("Read only"));
    Object.assign(find("#sign-out"), { hidden: !signOut, onclick: signOut });
    const picker = find("#import-file", HTMLInputElement);
    Object.assign(find("#add"), { hidden: !mayWrite, onclick: () => memories.add() });
    Object.assign(find("#import"), { hidden: !mayWrite, onclick: () => picker.click() });
    const exporter = find("#export");
    exporter.onclick = async () => {
      exporter.ariaBusy = "true";
      await exportFile(this).catch(toastFailure);
      exporter.ariaBusy = "false";
    };
    picker.onchange = () => {
      const files = [...(picker.files ?? [])];
      // Lets the same file be chosen again.
      picker.value = "";
      if (files.length > 0) importFiles(this, files, address().project?.trim() ?? "").catch(toastFailure);
    };
    find("#starting").hidden = true;
    for (const part of ["#app", "#actions", "nav"]) find(part).hidden = false;
  }

  #follow() {
    const values = address();
    const name = values.view && this.#views.has(values.view) ? values.view : "memories";
    const [before, view] = [this.#view, this.#views.get(name)];
    this.#view = view;
    if (view !== before) {
      const hadFocus = find("#app").contains(document.activeElement);
      for (const other of this.#views.keys()) find(`#${other}`).hidden = other !== name;
      for (const tab of find("nav").querySelectorAll("a")) tab.ariaCurrent = tab.dataset.views?.split(" ").includes(name) ? "page" : null;
      document.title = `${find("nav [aria-current]").textContent} · Memorandum`;
      before?.hide();
      if (hadFocus) find(`#${name}`).focus({ preventScroll: true });
    }
    view?.show(values);
  }
}
