// The form that adds a memory or corrects one.
import { runDialog } from "./dialog.js";
import { find } from "./dom.js";
import { splitTags } from "./wording.js";

/** @import { Backend } from "./backend.js" */
/** @import { Memory } from "../src/shapes.js" */

const DATES = ["valid_from", "valid_to", "event_at"];
const FIELDS = ["text", "key", "tags", "category", "scope", "ttl_seconds", ...DATES];

const form = find("#editor form", HTMLFormElement);
form.onkeydown = (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.requestSubmit();
};

/** @param {Backend} backend */
export function addMemory(backend) {
  const changes = prepare("Add a memory", "One fact, in a sentence that makes sense by itself.");
  return run(() => backend.store({ text: "", ...changes() }));
}

/**
 * @param {Backend} backend
 * @param {Memory} memory
 */
export function correctMemory(backend, memory) {
  const note = "New text or dates make a new version. The old one stays in its history.";
  const changes = prepare("Correct this memory", note, memory);
  return run(async () => {
    const changed = changes();
    if (!FIELDS.some((name) => name in changed)) return { memory };
    // Only a new version can have other dates.
    if (DATES.some((name) => name in changed)) changed.text ??= memory.text;
    return backend.correct({ id: memory.id, ...changed });
  });
}

/**
 * @param {string} title
 * @param {string} note
 * @param {Memory} [memory]
 * @returns {() => Record<string, any>} reads the fields that were changed; the store inherits the rest
 */
function prepare(title, note, memory) {
  form.reset();
  find("#editor-title").textContent = title;
  find("#editor-note").textContent = note;
  find("#editor details", HTMLDetailsElement).open = false;
  find("#allow-sensitive").hidden = !memory?.sensitive;
  form.allow_sensitive.checked = Boolean(memory?.sensitive);
  form.scope.disabled = Boolean(memory);
  const [unchanged, never] = form.ttl_seconds.options;
  unchanged.text = memory?.expires_at ? "As already set" : "Never";
  never.hidden = !memory?.expires_at;
  if (memory) {
    const { text, key = "", category, scope = "", tags = [] } = memory;
    const values = { text, key, category, scope, tags: tags.join(", ") };
    for (const [name, value] of Object.entries(values)) form[name].value = value;
  }

  // Read back from the form, which normalises line ends: an untouched text must not count as new.
  const before = Object.fromEntries(FIELDS.map((name) => [name, form[name].value]));
  return () => {
    const touched = FIELDS.filter((name) => form[name].value !== before[name]);
    const changed = Object.fromEntries(touched.map((name) => [name, form[name].value]));
    if ("tags" in changed) changed.tags = splitTags(changed.tags);
    if ("ttl_seconds" in changed) changed.ttl_seconds = Number(changed.ttl_seconds);
    if (changed.category === "") changed.category = form.category.placeholder;
    if (form.allow_sensitive.checked) changed.allow_sensitive = true;
    return changed;
  };
}

/**
 * @template T
 * @param {() => Promise<T>} save
 */
async function run(save) {
  const saved = await runDialog("#editor", () =>
    save().catch((error) => {
      if (error.code === "sensitive_content") find("#allow-sensitive").hidden = false;
      throw error;
    }),
  );
  // The text may be forgotten next, and should not linger in a closed form.
  form.reset();
  return saved;
}
