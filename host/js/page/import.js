// The dialog that shows what an import would do, and then does it.
import { preview } from "./card.js";
import { Dialog } from "./dialog.js";
import { element, fill } from "./dom.js";
import { plainly } from "./errors.js";
import { runImport } from "./import-run.js";
import { readFile } from "./reader.js";
import { toast } from "./toast.js";
import { counted, memories } from "./wording.js";

/** @import { Desk } from "./contract.js" */
/** @import { Report } from "./import-run.js" */
/** @import { Source } from "./reader.js" */

const NOTES_SHOWN = 100;

/**
 * The formats that are not named after a program.
 * @type {Record<string, string>}
 */
const FORMATS = { native: "JSON Lines", json: "JSON", csv: "CSV", markdown: "Markdown", text: "plain text" };

/**
 * @param {Desk} desk
 * @param {File[]} files
 * @param {string} project the one that is being looked at
 */
export async function importFiles(desk, files, project) {
  const dialog = new Dialog("import").say("h2", `Import ${files.length === 1 ? files[0].name : `${files.length} files`}`);
  const { form } = dialog;
  const progress = /** @type {HTMLProgressElement} */ (dialog.part("progress"));
  form.project.value = desk.own ?? project;
  dialog.part(".project").hidden = Boolean(desk.own);
  const reading = readAll(dialog, files);
  let latest = new AbortController();

  /**
   * Runs the import or its preview, and stops any earlier run, whose choices are out of date.
   * @param {boolean} dry_run
   */
  async function run(dry_run) {
    latest.abort();
    const { signal } = (latest = new AbortController());
    progress.removeAttribute("value");
    progress.hidden = false;
    dialog.say(".error").say(".outcome", dry_run ? "Reading…" : "Importing…");
    const onProgress = (/** @type {number} */ share) => {
      signal.throwIfAborted();
      progress.value = share;
    };
    try {
      const sources = await reading;
      return await runImport(desk, sources, { owner: form.owner.value, project: form.project.value.trim(), dry_run, onProgress });
    } finally {
      signal.throwIfAborted();
      progress.hidden = true;
    }
  }

  const tryOut = () =>
    run(true).then(
      async (report) => showPreview(dialog, await reading, report),
      (error) => error.name === "AbortError" || dialog.say(".outcome").say(".error", plainly(error)),
    );
  form.owner.onchange = form.project.onchange = tryOut;
  tryOut();

  const report = await dialog.run(async () => {
    form.owner.disabled = form.project.disabled = true;
    try {
      return await run(false);
    } catch (error) {
      dialog.say(".outcome", "The import stopped. It is safe to try again: nothing is added twice.");
      throw error;
    } finally {
      form.owner.disabled = form.project.disabled = false;
      desk.changed();
    }
  });
  latest.abort();
  if (report) await showOutcome(report, dialog.wasLeft);
}

/**
 * Reads the files, and offers a choice of owner if they have several.
 * @param {Dialog} dialog
 * @param {File[]} files
 */
async function readAll(dialog, files) {
  const sources = [];
  for (const file of files) sources.push(await readFile(file));
  const owners = [...new Set(sources.flatMap(({ rows }) => rows.flatMap(({ owner }) => owner ?? [])))];
  if (owners.length > 1) fill(dialog.form.owner, ...owners.map((name) => new Option(name, name)));
  dialog.part(".owners").hidden = owners.length < 2;
  return sources;
}

/**
 * @param {Dialog} dialog
 * @param {Source[]} sources
 * @param {Report} report
 */
function showPreview(dialog, sources, report) {
  const formats = new Set(sources.flatMap(({ format }) => (format ? (FORMATS[format] ?? `a file of ${format}`) : [])));
  const counts = [`${report.imported.toLocaleString()} new`, ...leftOut(report)].join(", ");
  show(dialog, report, formats.size > 0 ? `Read as ${[...formats].join(" and ")}: ${counts}.` : "There is nothing to import.");
  dialog.say(".sample", ...report.sample.map((text) => element("li", {}, preview({ text }))));
  // An export's ids of forgotten memories are worth taking even if nothing else is new.
  dialog.say("[type=submit]", report.imported > 0 ? `Import ${memories(report.imported)}` : report.forgotten > 0 && "Import the marks");
}

/**
 * @param {Report} report
 * @param {boolean} hasMovedOn the person closed the dialog, so only a refusal is worth interrupting them for
 */
async function showOutcome(report, hasMovedOn) {
  const title = `Imported ${memories(report.imported)}`;
  if (hasMovedOn && report.refused === 0) return toast(title);
  const dialog = new Dialog("import").say("h2", title).say("[data-close]", "Close");
  for (const unused of [".project", "progress"]) dialog.part(unused).hidden = true;
  show(dialog, report, leftOut(report).join(", "));
  await dialog.run(async () => {});
}

/** @param {Report} report */
function leftOut({ duplicate, skipped, refused, forgotten }) {
  const fates = Object.entries({ "already here": duplicate, skipped, refused }).filter(([, count]) => count > 0);
  const parts = fates.map(([fate, count]) => `${count.toLocaleString()} ${fate}`);
  return forgotten > 0 ? [...parts, `${counted(forgotten, "mark", "marks")} of what was forgotten`] : parts;
}

/**
 * @param {Dialog} dialog
 * @param {Report} report
 * @param {string} outcome
 */
function show(dialog, { notes }, outcome) {
  const shown = notes.length > NOTES_SHOWN ? [...notes.slice(0, NOTES_SHOWN), "…and more"] : notes;
  dialog.say(".outcome", outcome).say(".notes", ...shown.map((text) => element("li", {}, text)));
}
