// One memory in full, with its history as a timeline.
import { linkTo } from "./address.js";
import { badge, card, preview } from "./card.js";
import { button, definitions, element, fill, find, isolated, link, quiet } from "./dom.js";
import { writeTags } from "./tags.js";
import { day, moment, occasion, statusAt } from "./time.js";
import { categoryName, SPEAKER } from "./wording.js";

/** @import { GetResult, Memory } from "../src/shapes.js" */

/**
 * @typedef {object} Actions
 * @property {(id: string) => void} open
 * @property {() => void} close
 * @property {(action: string) => void} act on this memory
 * @property {(values: Record<string, string>) => void} filter
 */

/**
 * @param {GetResult} chain
 * @param {{ similar: Memory[], asOf?: string, mayWrite: boolean }} setting
 * @param {Actions} actions
 */
export function drawDetail(chain, { similar, asOf, mayWrite }, actions) {
  const { memory } = chain;
  const { speaker } = memory;
  const newest = chain.replaced_by.at(-1);
  const isReplaced = memory.status === "superseded";
  const isLast = !newest && !isReplaced && !speaker;
  /** @type {(className: string, action: string, label: string) => HTMLElement | false} */
  const offer = (className, action, label) => mayWrite && button(className, () => actions.act(action), label);
  const panel = find("#detail");
  const focused = [...panel.querySelectorAll("button")].findIndex((node) => node === document.activeElement);
  fill(
    panel,
    element(
      "header",
      {},
      element("span", { className: "facts" }, standing(memory, asOf), asOf && `as of ${day(asOf)}`),
      button("plain close", actions.close, "Close"),
    ),
    element("h2", { className: "unseen" }, "This memory"),
    element("p", { className: "text whole", dir: "auto" }, memory.text),
    isReplaced && !newest && quiet("The version that replaced this one has been forgotten."),
    element(
      "div",
      { className: "actions" },
      newest && button("", () => actions.open(newest.id), "Go to the newest version"),
      speaker && element("a", { className: "button", href: linkTo({ view: "conversation", turn: memory.id }) }, "Read the conversation"),
      speaker && offer("plain", "keep", "Keep as a fact"),
      isReplaced && !speaker && offer(newest ? "plain" : "", "restore", "Restore"),
      isLast && offer("", "correct", "Correct"),
      isLast && offer("plain", "pin", memory.pinned ? "Unpin" : "Pin"),
      offer("plain caution", "forget", "Forget"),
    ),
    similar.length > 0 &&
      element(
        "section",
        { className: "similar" },
        element("h3", {}, "Does it contradict one of these?"),
        element("ol", { className: "results" }, ...similar.map((near) => card(near, actions.open))),
        quiet("If so, settle it under ", link(linkTo({ view: "review" }), "Review"), ", or correct the other."),
      ),
    ...(speaker ? [] : [element("h3", {}, "History"), timeline(chain, asOf, actions)]),
    Boolean(chain.omitted) && quiet(`And ${chain.omitted} more, not shown.`),
    element("h3", {}, "Details"),
    fields(memory, actions),
  );
  if (focused >= 0) (panel.querySelectorAll("button")[focused] ?? panel).focus();
}

/**
 * @param {Memory} memory
 * @param {string | undefined} asOf
 */
function standing(memory, asOf) {
  if (!asOf) return badge(memory);
  if (Date.parse(memory.recorded_at) > Date.parse(asOf)) return element("span", { className: "badge" }, "Not stored yet");
  return badge({ status: statusAt(memory, asOf) });
}

/**
 * @param {GetResult} chain
 * @param {string | undefined} asOf
 * @param {Actions} actions
 */
function timeline({ memory, replaced, replaced_by }, asOf, actions) {
  const versions = [...replaced_by].reverse().concat(memory, replaced);
  const steps = versions.map((version) => {
    const verb = version.supersedes?.length ? "Corrected" : "Stored";
    const when = element("time", { dateTime: version.recorded_at }, `${verb} ${moment(version.recorded_at)}`);
    const mark = standing(version, asOf);
    const step = button("step", () => actions.open(version.id), element("span", { className: "facts" }, when, mark), preview(version));
    if (version === memory) step.ariaCurrent = "true";
    return element("li", { className: mark.classList[1] ?? "" }, step);
  });
  return element("ol", { className: "timeline" }, ...steps);
}

/**
 * @param {Memory} memory
 * @param {Actions} actions
 */
function fields(memory, actions) {
  const when = (/** @type {string | undefined} */ instant) => instant && moment(instant);
  /** @type {(name: string, value?: string, label?: string) => HTMLElement | undefined} */
  const chip = (name, value, label = value) =>
    value ? button("chip", () => actions.filter({ [name]: value }), isolated(label ?? "")) : undefined;
  return definitions({
    "Said by": memory.speaker && `${SPEAKER[memory.speaker]}, ${moment(memory.recorded_at)}`,
    Key: memory.key,
    Project: chip("project", memory.scope),
    Category: !memory.speaker && chip("category", memory.category, categoryName(memory.category)),
    Tags: memory.tags && element("span", { className: "chips" }, ...memory.tags.map((tag) => chip("tags", writeTags([tag]), tag))),
    Happened: memory.event_at && occasion(memory.event_at),
    "True from": when(memory.valid_from),
    "No longer true from": when(memory.valid_to),
    "Replaced as of": when(memory.superseded_at),
    "To be erased": when(memory.expires_at),
    Pinned: memory.pinned ? "Yes: every conversation starts with it" : undefined,
    Sensitive: memory.sensitive ? "Yes: an assistant is never told it unasked" : undefined,
    Client: chip("from", memory.stored_by?.client),
    Source: chip("from", memory.source),
    "Part of": !memory.speaker && memory.thread,
    Metadata: memory.metadata && element("pre", {}, JSON.stringify(memory.metadata, null, 2)),
    ID: element("code", {}, memory.id),
  });
}
