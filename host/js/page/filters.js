// The search box and its filters, whose values are those of the address.
import { address, go, NO_PROJECT } from "./address.js";
import { find, offer } from "./dom.js";
import { categoryName, projectName } from "./wording.js";

/** @import { Address, Desk } from "./contract.js" */

const FOLDED = ["tags", "category", "from", "as_of"];
const FIELDS = ["query", "project", "kind", "status", "period", ...FOLDED];

/**
 * The part of an address that says what is listed.
 * @param {Address} values
 * @returns {Address}
 */
export const searchOf = (values) =>
  Object.fromEntries([...FIELDS, "exact"].filter((name) => values[name]).map((name) => [name, values[name]]));

export class Filters {
  #desk;
  #form = find("#search", HTMLFormElement);
  /**
   * The field that is being typed in. All its keystrokes share one entry in the browser's history.
   * @type {EventTarget | null}
   */
  #typing = null;

  /** @param {Desk} desk */
  constructor(desk) {
    this.#desk = desk;
    this.#form.onsubmit = (event) => event.preventDefault();
    this.#form.oninput = ({ target }) => {
      const replace = target === this.#typing;
      const values = Object.fromEntries(FIELDS.map((name) => [name, this.#form[name].value]));
      go({ ...values, exact: this.#form.exact.checked ? "1" : "", memory: address().memory }, { replace });
      this.#typing = target instanceof HTMLInputElement && target.type !== "checkbox" ? target : null;
    };
    find("#clear").onclick = () => {
      go({ memory: address().memory });
      this.#form.query.focus();
    };
  }

  /** @param {Address} values */
  show(values) {
    const form = this.#form;
    const { projects, categories } = this.#desk;
    /** @type {[string, string][]} */
    const counted = projects.map(({ name, current }) => [name || NO_PROJECT, `${projectName(name)} (${current.toLocaleString()})`]);
    offer(form.project, [["", "All"], ...counted], values.project ?? "");
    /** @type {[string, string][]} */
    const named = categories.map((name) => [name, categoryName(name)]);
    offer(form.category, [["", "Any"], ...named], values.category ?? "");
    // Setting a value that is already there would wipe a date that is half typed.
    for (const name of FIELDS) if (form[name].value !== (values[name] ?? "")) form[name].value = values[name] ?? "";
    form.exact.checked = Boolean(values.exact);
    if (FOLDED.some((name) => values[name])) find("#search details", HTMLDetailsElement).open = true;
    find("#clear").hidden = Object.keys(searchOf(values)).length === 0;
  }

  /** Called when the address changes, so that the next keystroke starts a new history entry. */
  endTyping() {
    this.#typing = null;
  }
}
