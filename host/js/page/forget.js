import { runDialog } from "./dialog.js";
import { find } from "./dom.js";
import { counted } from "./wording.js";

/**
 * Asks, and then erases a memory, with its other versions if they are ticked. Gives how many went.
 * @param {import("./backend.js").Backend} backend
 * @param {import("../src/shapes.js").GetResult} chain
 */
export async function confirmForget(backend, { memory, replaced, replaced_by, omitted = 0 }) {
  const others = [...replaced, ...replaced_by];
  const versions = find("#forget-versions input", HTMLInputElement);
  versions.checked = false;
  find("#forget-versions").hidden = others.length === 0;
  find("#forget-versions span").textContent = `Also forget its ${counted(others.length + omitted, "other version", "other versions")}`;
  find("#forget-text").textContent = memory.text;
  const forgotten = await runDialog("#forget", async () => {
    let erased = 0;
    let ids = [memory, ...(versions.checked ? others : [])].map(({ id }) => id);
    while (ids.length > 0) {
      const { deleted_ids, candidates } = await backend.forget({ ids });
      erased += deleted_ids.length;
      // The versions that a long history left out come back as candidates.
      ids = versions.checked && omitted > 0 ? candidates.map(({ id }) => id) : [];
    }
    return erased;
  });
  find("#forget-text").replaceChildren();
  return forgotten;
}
