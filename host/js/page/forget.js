import { runDialog } from "./dialog.js";
import { find } from "./dom.js";
import { counted } from "./wording.js";

/**
 * Asks, and then erases a memory, with its other versions if they are ticked.
 * @param {import("./backend.js").Backend} backend
 * @param {import("../src/shapes.js").GetResult} chain
 */
export async function confirmForget(backend, { memory, replaced, replaced_by }) {
  const others = [...replaced, ...replaced_by];
  const versions = find("#forget-versions input", HTMLInputElement);
  versions.checked = false;
  find("#forget-versions").hidden = others.length === 0;
  find("#forget-versions span").textContent = `Also forget its ${counted(others.length, "other version", "other versions")}`;
  find("#forget-text").textContent = memory.text;
  const forgotten = await runDialog("#forget", () =>
    backend.forget({ ids: [memory, ...(versions.checked ? others : [])].map(({ id }) => id) }),
  );
  find("#forget-text").replaceChildren();
  return forgotten;
}
