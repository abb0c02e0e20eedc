// Each showing of a dialog is a fresh copy of its template, so no two share a draft or an answer.
import { fill, find } from "./dom.js";
import { plainly } from "./errors.js";

export class Dialog {
  #node;
  /** Whether it was closed while its work was under way. The person has moved on since. */
  wasLeft = false;

  /** @param {string} name of a template */
  constructor(name) {
    const { content } = find(`#${name}-template`, HTMLTemplateElement);
    this.#node = /** @type {HTMLDialogElement} */ (document.importNode(content, true).firstElementChild);
    this.form = /** @type {HTMLFormElement} */ (this.part("form"));
    this.part("[data-close]").onclick = () => this.#node.close();
    this.#node.ariaLabel = this.part("h2").textContent;
  }

  /** @param {string} selector */
  part(selector) {
    const node = this.#node.querySelector(selector);
    if (!(node instanceof HTMLElement)) throw new Error(`The dialog has no ${selector}`);
    return node;
  }

  /**
   * Fills a part, and shows it.
   * @param {string} selector
   * @param {import("./dom.js").Child[]} children
   */
  say(selector, ...children) {
    const part = this.part(selector);
    fill(part, ...children);
    part.hidden = !part.textContent;
    this.#node.ariaLabel = this.part("h2").textContent;
    return this;
  }

  /**
   * Shows the form until `submit` succeeds or the person gives up. A failure is shown in the form,
   * which keeps what they typed, and comes back if it was closed meanwhile.
   * @template T
   * @param {() => Promise<T>} submit
   * @returns {Promise<T | undefined>}
   */
  run(submit) {
    const [node, confirm, cancel] = [this.#node, this.part("[type=submit]"), this.part("[data-close]")];
    const label = cancel.textContent;
    let busy = false;
    /** @param {boolean} now */
    const setBusy = (now) => {
      busy = now;
      confirm.ariaDisabled = now ? "true" : null;
      // What has been sent cannot be called back, so the button must not promise that.
      cancel.textContent = now ? "Finish in the background" : label;
    };
    return new Promise((resolve) => {
      node.onclose = () => {
        if (node.open) return;
        node.remove();
        if (busy) this.wasLeft = true;
        else resolve(undefined);
      };
      this.form.onsubmit = async (event) => {
        event.preventDefault();
        if (busy || confirm.hidden) return;
        setBusy(true);
        try {
          resolve(await submit());
          node.close();
          node.remove();
        } catch (error) {
          this.say(".error", plainly(error));
          this.#show();
          this.part(".error").scrollIntoView({ block: "center" });
        } finally {
          setBusy(false);
        }
      };
      this.#show();
    });
  }

  #show() {
    this.wasLeft = false;
    if (this.#node.open) return;
    document.body.append(this.#node);
    this.#node.showModal();
  }
}

/**
 * @param {string} title
 * @param {string} note
 * @param {string} verb on the button that goes ahead
 * @param {"primary" | "danger"} [tone]
 */
export function question(title, note, verb, tone = "primary") {
  const dialog = new Dialog("question").say("h2", title).say(".note", note).say("[type=submit]", verb);
  dialog.part("[type=submit]").className = tone;
  return dialog;
}
