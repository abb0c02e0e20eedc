// The form that adds a memory, corrects one, or keeps something that was said as a fact.
import { Dialog } from "./dialog.js";
import { codeOf, FIELD_NAMES } from "./errors.js";
import { DATES, holderOf, KeyTaken, revise } from "./revision.js";
import { readTags, writeTags } from "./tags.js";
import { fieldDay, occasionDay, startOf } from "./time.js";
import { DEFAULT_CATEGORY } from "./wording.js";

/** @import { Backend } from "./contract.js" */
/** @import { Memory, StoreResult } from "../src/shapes.js" */

/**
 * @typedef {object} Saved
 * @property {Memory} memory
 * @property {Memory[]} similar
 * @property {string} message
 * @property {boolean} [wasLeft] the person closed the form while it saved, and has moved on
 */

const FIELDS = ["text", "key", "tags", "category", "scope", "ttl_seconds", ...DATES];
const OUTCOMES = {
  stored: "Stored",
  duplicate: "That was already here",
  replaced: "Stored. It replaces the memory that had this key",
};

/** @param {StoreResult} stored */
function saved({ memory, similar, outcome, changed = {} }) {
  const changes = Object.entries(/** @type {Record<string, { was?: unknown }>} */ (changed)).map(([name, { was }]) => {
    const before = Array.isArray(was) && was.length > 0 ? `, which were ${writeTags(was)}` : "";
    return `This changed ${FIELD_NAMES[name] ?? name}${before}`;
  });
  return { memory, similar, message: [OUTCOMES[outcome], ...changes].join(". ") };
}

/**
 * @param {Backend} backend
 * @param {string} project the one that is being looked at
 */
export function addMemory(backend, project) {
  const dialog = prepare("Add a memory", "One fact, in a sentence that makes sense by itself.", { scope: project });
  return run(dialog, async (changes, displaced) => {
    const request = { text: "", scope: project, ...changes };
    try {
      return saved(await backend.store({ ...request, supersedes: displaced && [displaced.id] }));
    } catch (error) {
      const holder = String(error).includes("this memory ends") && (await holderOf(backend, request));
      throw holder ? new KeyTaken(holder) : error;
    }
  });
}

/**
 * @param {Backend} backend
 * @param {Memory} memory
 */
export function correctMemory(backend, memory) {
  const { text, key, scope, category, tags = [], valid_from, valid_to, event_at } = memory;
  const dialog = prepare("Correct this memory", "New text or dates make a new version. The old one stays in its history.", {
    text,
    key,
    scope,
    category: category === DEFAULT_CATEGORY ? "" : category,
    tags: writeTags(tags),
    valid_from: valid_from && fieldDay(valid_from),
    valid_to: valid_to && fieldDay(valid_to),
    event_at: event_at && occasionDay(event_at),
  });
  const [unchanged, never] = dialog.form.ttl_seconds.options;
  if (memory.expires_at) [unchanged.text, never.hidden] = ["As already set", false];
  dialog.form.allow_sensitive.checked = Boolean(memory.sensitive);
  dialog.part("details").toggleAttribute("open", DATES.some((name) => memory[name]));
  return run(dialog, async (changes, displaced) => {
    if (!FIELDS.some((name) => name in changes)) return { memory, similar: [], message: "Nothing was changed" };
    return { memory: await revise(backend, memory, changes, displaced), similar: [], message: "Corrected" };
  });
}

/**
 * @param {Backend} backend
 * @param {Memory} turn
 */
export function keepAsFact(backend, turn) {
  const note = "A fact outlives its conversation. Put it so that it makes sense by itself.";
  const dialog = prepare("Keep as a fact", note, { text: turn.text });
  for (const node of dialog.form.querySelectorAll(".not-kept")) node.toggleAttribute("hidden", true);
  return run(dialog, async ({ text, key }) => {
    const kept = saved(await backend.keep({ id: turn.id, text, key }));
    return kept.message === OUTCOMES.stored ? { ...kept, message: "Kept as a fact" } : kept;
  }, false);
}

/**
 * @param {string} title
 * @param {string} note
 * @param {Record<string, string | undefined>} values
 */
function prepare(title, note, values) {
  const dialog = new Dialog("editor").say("h2", title).say(".note", note);
  const { form } = dialog;
  for (const [name, value] of Object.entries(values)) form[name].value = value ?? "";
  form.onkeydown = (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.requestSubmit();
  };
  return dialog;
}

/**
 * @param {Dialog} dialog
 * @param {(changes: Record<string, any>, displaced?: Memory) => Promise<Saved>} save is given only the fields that were changed
 * @param {boolean} [mayInsist] whether `save` can get a text past the secret screen
 * @returns {Promise<Saved | undefined>}
 */
function run(dialog, save, mayInsist = true) {
  const { form } = dialog;
  const reveal = (/** @type {string} */ name) => (form[name].parentElement.hidden = false);
  // Read back from the form, which normalises line ends: an untouched text must not count as new.
  const before = Object.fromEntries(FIELDS.map((name) => [name, form[name].value]));
  /** @type {Memory | undefined} */
  let holder;
  return dialog.run(async () => {
    const touched = FIELDS.filter((name) => form[name].value !== before[name]);
    const changes = Object.fromEntries(touched.map((name) => [name, form[name].value]));
    if ("tags" in changes) changes.tags = readTags(changes.tags);
    if ("ttl_seconds" in changes) changes.ttl_seconds = Number(changes.ttl_seconds);
    if (changes.category === "") changes.category = DEFAULT_CATEGORY;
    for (const name of DATES) if (changes[name]) changes[name] = startOf(changes[name]);
    for (const name of ["allow_sensitive", "allow_secret"]) if (form[name].checked) changes[name] = true;
    try {
      return { ...(await save(changes, form.displace.checked ? holder : undefined)), wasLeft: dialog.wasLeft };
    } catch (error) {
      if (error instanceof KeyTaken) {
        holder = error.holder;
        form.displace.checked = false;
        reveal("displace");
      } else if (mayInsist && codeOf(error) === "sensitive_content") {
        reveal(String(error).includes("allow_secret") ? "allow_secret" : "allow_sensitive");
      }
      throw error;
    }
  });
}
