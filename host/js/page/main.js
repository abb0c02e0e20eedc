// Connects to the store, then hands over to the workspace.
import { connect, place } from "./backend.js";
import { runDialog } from "./dialog.js";
import { find } from "./dom.js";
import { sentence } from "./wording.js";
import { Workspace } from "./workspace.js";

/** @param {import("../src/shapes.js").Progress} progress */
function onProgress({ done, total }) {
  const megabytes = (/** @type {number} */ bytes) => Math.round(bytes / 1e6);
  find("#starting-title").textContent = "Downloading the search model";
  find("#starting-progress", HTMLProgressElement).value = done / total;
  find("#starting-note").textContent = `${megabytes(done)} of ${megabytes(total)} MB. This happens once.`;
}

/** @param {boolean} refused */
async function askToken(refused) {
  const input = find("#token input", HTMLInputElement);
  const token = await runDialog("#token", async () => input.value.trim(), refused ? "That token was not accepted." : "");
  input.value = "";
  if (token === undefined) throw new Error("This store needs a token. Reload the page to give one.");
  return token;
}

try {
  const workspace = new Workspace(await connect({ onProgress, askToken }));
  await workspace.refresh();
  find("#place").textContent = place;
  find("#starting").hidden = true;
  find("#app").hidden = find("#actions").hidden = false;
  // On a phone the keyboard would cover the list.
  if (matchMedia("(pointer: fine)").matches) find("#query").focus();
} catch (error) {
  find("#starting-title").textContent = "Could not open your memories";
  find("#starting-note").textContent = sentence(error);
  find("#starting-progress").hidden = true;
  Object.assign(find("#retry"), { hidden: false, onclick: () => location.reload() });
}
