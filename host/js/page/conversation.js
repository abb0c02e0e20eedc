// A captured conversation, read outwards from one of its turns.
import { go, linkTo } from "./address.js";
import { button, element, fill, find, isolated, link, quiet, vacancy } from "./dom.js";
import { keepAsFact } from "./editor.js";
import { plainly } from "./errors.js";
import { forgetConversation } from "./forget.js";
import { moment } from "./time.js";
import { toast, toastFailure } from "./toast.js";
import { SPEAKER } from "./wording.js";

/** @import { Address, Desk } from "./contract.js" */
/** @import { Memory } from "../src/shapes.js" */

const AROUND = 15;

export class Conversation {
  #desk;
  #node = find("#conversation");
  #id = "";

  /** @param {Desk} desk */
  constructor(desk) {
    this.#desk = desk;
  }

  /** @param {Address} address */
  async show({ turn: id = "" }) {
    this.#id = id;
    fill(this.#node, quiet("Opening the conversation…"));
    try {
      const { memory, before, after } = await this.#around(id, "before", "after");
      if (this.#id !== id) return;
      const own = this.#turn(memory);
      own.ariaCurrent = "true";
      const list = element("ol", { className: "turns" }, ...before.turns, own, ...after.turns);
      fill(this.#node, this.#heading(memory), before.more && this.#more(list, "before"), list, after.more && this.#more(list, "after"));
      own.focus();
    } catch (error) {
      if (this.#id === id) fill(this.#node, vacancy("Could not open the conversation", plainly(error)));
    }
  }

  /** Does nothing: what was said does not change, and drawing it again would lose the reader's place. */
  refresh() {}

  hide() {
    this.#id = "";
    fill(this.#node);
  }

  /**
   * @param {string} id
   * @param {("before" | "after")[]} sides those that are wanted
   */
  async #around(id, ...sides) {
    const { backend } = this.#desk;
    const reply = await backend.get({ id, around: AROUND });
    const side = async (/** @type {"before" | "after"} */ name) => {
      const turns = [];
      for (const turn of sides.includes(name) ? (reply[name] ?? []) : []) {
        turns.push(this.#turn(turn.truncated ? (await backend.get({ id: turn.id })).memory : turn));
      }
      return { turns, more: turns.length === AROUND || (turns.length > 0 && Boolean(reply.omitted)) };
    };
    return { memory: reply.memory, before: await side("before"), after: await side("after") };
  }

  /** @param {Memory} memory */
  #heading({ id, scope, stored_by }) {
    const { backend } = this.#desk;
    const forget = async () => {
      const message = await forgetConversation(backend, id);
      if (!message) return;
      toast(message);
      if (this.#id === id) go({ kind: "conversations" }, { replace: true });
      await this.#desk.changed();
    };
    const where = [stored_by?.client && `With ${stored_by.client}`, scope && `In ${scope}`].filter(Boolean).join(" · ");
    return element(
      "header",
      { className: "heading" },
      element("div", {}, element("h2", {}, "Conversation"), quiet(isolated(where))),
      backend.mayWrite && button("plain caution", () => forget().catch(toastFailure), "Forget the conversation"),
    );
  }

  /** @param {Memory} turn */
  #turn(turn) {
    const { backend } = this.#desk;
    const keep = async () => {
      const saved = await keepAsFact(backend, turn);
      if (!saved) return;
      toast(saved.message);
      await this.#desk.changed();
    };
    const node = element(
      "li",
      { className: `turn ${turn.speaker ?? ""}`, tabIndex: -1 },
      element(
        "div",
        { className: "facts" },
        element("strong", {}, turn.speaker ? SPEAKER[turn.speaker] : "A stored fact"),
        link(linkTo({ memory: turn.id }), element("time", { dateTime: turn.recorded_at }, moment(turn.recorded_at))),
      ),
      element("p", { className: "text", dir: "auto" }, turn.text),
      backend.mayWrite && turn.speaker && button("link", keep, "Keep as a fact"),
    );
    node.dataset.id = turn.id;
    return node;
  }

  /**
   * @param {HTMLElement} list
   * @param {"before" | "after"} side
   */
  #more(list, side) {
    const edge = () => /** @type {HTMLElement} */ (side === "before" ? list.firstElementChild : list.lastElementChild);
    const extend = async () => {
      const last = edge();
      const { turns, more } = (await this.#around(last.dataset.id ?? "", side))[side];
      // A second click may have brought the same turns already.
      if (edge() !== last) return;
      last[side](...turns);
      (turns.at(side === "before" ? -1 : 0) ?? last).focus();
      node.hidden = !more;
    };
    const node = button("more", () => extend().catch(toastFailure), side === "before" ? "Show earlier" : "Show later");
    return node;
  }
}
