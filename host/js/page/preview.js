// "What would my assistant be told?"
import { go } from "./address.js";
import { briefing } from "./briefing.js";
import { card } from "./card.js";
import { element, fill, find, offer, quiet, vacancy } from "./dom.js";
import { plainly } from "./errors.js";
import { counted } from "./wording.js";

/** @import { Entry } from "./briefing.js" */
/** @import { Address, Desk } from "./contract.js" */

export class Preview {
  #desk;
  #form = find("#ask", HTMLFormElement);
  #output = find("#told");
  /** @type {Address} */
  #address = {};
  #turn = 0;

  /** @param {Desk} desk */
  constructor(desk) {
    this.#desk = desk;
    const form = this.#form;
    form.onsubmit = (event) => {
      event.preventDefault();
      go({ view: "preview", project: form.project.value, prompt: form.prompt.value.trim() });
    };
    form.project.onchange = () => form.requestSubmit();
    form.prompt.onkeydown = (/** @type {KeyboardEvent} */ event) => {
      if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
      event.preventDefault();
      form.requestSubmit();
    };
  }

  /** @param {Address} address */
  show(address) {
    const { projects, own } = this.#desk;
    this.#address = address;
    /** @type {[string, string][]} */
    const named = projects.filter(({ name }) => name).map(({ name }) => [name, name]);
    offer(this.#form.project, own ? [[own, own]] : [["", "None: it reads every project"], ...named], own ?? address.project ?? "");
    this.#form.prompt.value = address.prompt ?? "";
    return this.refresh();
  }

  hide() {
    this.#turn += 1;
    fill(this.#output);
    this.#output.ariaBusy = "false";
  }

  async refresh() {
    const turn = (this.#turn += 1);
    const { backend, own } = this.#desk;
    const { prompt = "", project } = this.#address;
    this.#output.ariaBusy = "true";
    // A server that has a project of its own answers for that one.
    const parts = await briefing(backend, prompt.trim(), own ? undefined : project?.trim() || undefined).then(draw, (error) => [
      vacancy("Could not work that out", plainly(error)),
    ]);
    if (turn !== this.#turn) return;
    fill(this.#output, ...parts);
    this.#output.ariaBusy = "false";
  }
}

/** @param {Awaited<ReturnType<typeof briefing>>} told */
function draw({ opening, answer }) {
  const { pinnedOmitted } = opening;
  const omitted = pinnedOmitted > 0 && `${counted(pinnedOmitted, "pinned memory does", "pinned memories do")} not fit.`;
  const missed = answer?.missed ?? [];
  return [
    answer && section("told-prompt", "With this prompt", answer, "Nothing. No memory is a sure enough match, as for most prompts."),
    missed.length > 0 && element("section", { id: "told-missed" }, element("h3", {}, "Close, but left out"), list(missed)),
    section("told-start", "When the conversation starts", opening, "Nothing. There are no current memories to give."),
    omitted && element("p", { className: "notice" }, omitted),
  ];
}

/**
 * @param {string} id
 * @param {string} title
 * @param {{ entries: Entry[], block: string }} part
 * @param {string} otherwise
 */
function section(id, title, { entries, block }, otherwise) {
  const exact = block && element("details", {}, element("summary", {}, "The exact text"), element("pre", {}, block));
  const nothing = !block && quiet(entries.length > 0 ? "Nothing more. It has had these since the start." : otherwise);
  return element("section", { id }, element("h3", {}, title), nothing, list(entries), exact);
}

/** @param {Entry[]} entries */
function list(entries) {
  const rows = entries.map(({ memory, why }) => {
    const row = card(memory, (id) => go({ memory: id }));
    row.firstElementChild?.append(element("span", { className: "why" }, why));
    return row;
  });
  return element("ol", { className: "results" }, ...rows);
}
