// Moving, tagging and pinning several memories. Each returns a message for the person, or nothing if they cancelled.
import { question } from "./dialog.js";
import { element } from "./dom.js";
import { plainly, Refusal } from "./errors.js";
import { readTags } from "./tags.js";
import { moveHistory } from "./versions.js";
import { memories, quoted } from "./wording.js";

/** @import { Backend } from "./contract.js" */
/** @import { Dialog } from "./dialog.js" */
/** @import { Memory } from "../src/shapes.js" */

const FAILURES_SHOWN = 3;

/**
 * @param {Backend} backend
 * @param {Memory[]} chosen
 */
export function move(backend, chosen) {
  const parting = chosen.some(({ speaker }) => speaker) ? " A message that moves without the rest of its conversation leaves it." : "";
  const note = `Their other versions move too.${parting} Leave the name empty for no project, which every project reads.`;
  const dialog = question(`Move ${memories(chosen.length)}`, note, "Move");
  const project = field(dialog, "Project");
  project.setAttribute("list", "projects");
  return dialog.run(async () => {
    const name = project.value.trim();
    await each(chosen, ({ id }) => moveHistory(backend, id, name));
    return `Moved ${memories(chosen.length)} ${name ? `to ${name}` : "out of any project"}`;
  });
}

/**
 * @param {Backend} backend
 * @param {Memory[]} chosen
 */
export function tag(backend, chosen) {
  const dialog = question(`Tag ${memories(chosen.length)}`, "They keep their other tags.", "Save");
  const fields = [field(dialog, "Add tags"), field(dialog, "Remove tags")];
  return dialog.run(async () => {
    const [added, removed] = fields.map(({ value }) => readTags(value));
    if (added.length + removed.length === 0) throw new Refusal("Name a tag to add or to remove.");
    await each(chosen, async ({ id }) => {
      // Fetch the tags, since a list may be out of date or have left long tags out.
      const { tags = [] } = (await backend.get({ id })).memory;
      await backend.correct({ id, tags: [...tags.filter((tag) => !removed.includes(tag)), ...added], force: true });
    });
    return `Changed the tags of ${memories(chosen.length)}`;
  });
}

/**
 * @param {Backend} backend
 * @param {Memory[]} chosen
 * @param {boolean} pinned
 */
export async function pin(backend, chosen, pinned) {
  await each(chosen, async ({ id, speaker, status }) => {
    if (pinned && speaker) throw new Refusal("It was only said. Keep it as a fact first.");
    if (pinned && status === "superseded") throw new Refusal("It has been replaced. Pin its newest version.");
    await backend.correct({ id, pinned, force: true });
  });
  return `${pinned ? "Pinned" : "Unpinned"} ${memories(chosen.length)}`;
}

/**
 * @param {Dialog} dialog
 * @param {string} label
 */
function field(dialog, label) {
  const input = document.createElement("input");
  input.autocapitalize = "none";
  dialog.part(".error").before(element("label", {}, label, input));
  return input;
}

/**
 * One memory's failure does not stop the others. Doing it all again is harmless.
 * @param {Memory[]} chosen
 * @param {(memory: Memory) => Promise<unknown>} change
 */
async function each(chosen, change) {
  /** @type {string[]} */
  const failures = [];
  for (const memory of chosen) await change(memory).catch((error) => failures.push(`${quoted(memory.text)}: ${plainly(error)}`));
  if (failures.length === 0) return;
  const tally = `${chosen.length - failures.length} done, and ${failures.length} not.`;
  throw new Refusal([tally, ...failures.slice(0, FAILURES_SHOWN)].join("\n"));
}
