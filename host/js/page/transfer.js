// Import from a file, and export to one.
import { element, fill, find } from "./dom.js";
import { toast } from "./toast.js";
import { counted, sentence } from "./wording.js";

/** @import { Backend } from "./backend.js" */

const NOTES_SHOWN = 100;
/** Browsers read a download's address some time after the click. */
const DOWNLOAD_MILLISECONDS = 60_000;

/**
 * @param {Backend} backend
 * @param {File} file
 */
export async function importFile(backend, file) {
  const dialog = find("#importing", HTMLDialogElement);
  const progress = find("#importing-progress", HTMLProgressElement);
  const [title, status, list] = ["title", "status", "notes"].map((part) => find(`#importing-${part}`));
  title.textContent = `Importing ${file.name}`;
  status.textContent = "Reading the file…";
  list.replaceChildren();
  progress.removeAttribute("value");
  progress.hidden = false;
  dialog.showModal();
  try {
    const { imported, duplicate, skipped, refused, notes, notes_omitted = 0 } = await backend.import(file, {
      onProgress({ done, total }) {
        progress.value = done / total;
        status.textContent = `${done.toLocaleString()} of ${counted(total, "line", "lines")}`;
      },
    });
    title.textContent = `Imported ${counted(imported, "memory", "memories")}`;
    const rest = Object.entries({ "already here": duplicate, skipped, refused }).filter(([, count]) => count > 0);
    status.textContent = rest.map(([fate, count]) => `${count.toLocaleString()} ${fate}`).join(", ");
    const shown = notes.slice(0, NOTES_SHOWN).map(({ line, verdict, note }) => `Line ${line}, ${verdict}: ${note}`);
    const unshown = notes.length - shown.length + notes_omitted;
    if (unshown > 0) shown.push(`…and ${unshown.toLocaleString()} more`);
    fill(list, ...shown.map((text) => element("li", {}, text)));
  } catch (error) {
    title.textContent = "The import stopped";
    status.textContent = sentence(error);
    fill(list, element("li", {}, "It is safe to import the same file again: nothing is added twice."));
  }
  progress.hidden = true;
  // The import goes on when its dialog is closed, and the outcome must not be missed.
  if (!dialog.open) dialog.showModal();
}

/** @param {Backend} backend */
export async function exportFile(backend) {
  let warning = "";
  const lines = await backend.export({
    onDamaged: (count) => (warning = `, without ${counted(count, "damaged record", "damaged records")}`),
  });
  const href = URL.createObjectURL(new Blob([lines], { type: "application/x-ndjson" }));
  const download = `memorandum-${new Date().toISOString().slice(0, 10)}.jsonl`;
  element("a", { href, download }).click();
  setTimeout(() => URL.revokeObjectURL(href), DOWNLOAD_MILLISECONDS);
  toast(`Exported to ${download}${warning}`);
}
