// Connects to the store, then hands over to the workspace.
import { connect } from "./backend.js";
import { Dialog } from "./dialog.js";
import { find } from "./dom.js";
import { plainly } from "./errors.js";
import { Workspace } from "./workspace.js";

/** @param {import("../src/shapes.js").Progress} progress */
function onProgress({ done, total }) {
  const megabytes = (/** @type {number} */ bytes) => Math.round(bytes / 1e6);
  find("#starting-title").textContent = "Downloading the search model";
  find("#starting-progress", HTMLProgressElement).value = done / total;
  find("#starting-note").textContent = `${megabytes(done)} of ${megabytes(total)} MB. This happens once.`;
}

/** @type {import("./contract.js").Prompts["askToken"]} */
async function askToken(problem, accept) {
  const dialog = new Dialog("token").say(".error", problem);
  dialog.part("[data-close]").hidden = find("#app").hidden;
  // Whoever sits down next should not read the last user's memories behind the dialog.
  document.body.classList.add("locked");
  const accepted = await dialog.run(() => accept(dialog.form.token.value.trim()).then(() => true));
  document.body.classList.remove("locked");
  return accepted ?? false;
}

/**
 * Ignores the second click of a double click. The first has often put another button under the pointer, such as Unpin.
 * @param {MouseEvent} event
 */
function dropSecondClick(event) {
  if (event.detail < 2 || !(event.target instanceof Element && event.target.closest("button"))) return;
  event.preventDefault();
  event.stopPropagation();
}

export async function start() {
  document.addEventListener("click", dropSecondClick, { capture: true });
  try {
    await new Workspace(await connect({ onProgress, askToken })).open();
  } catch (error) {
    throw new Error(plainly(error), { cause: error });
  }
  // On a phone the keyboard would cover the list.
  if (matchMedia("(pointer: fine)").matches && !location.hash.includes("memory=")) find("#query").focus();
}
