import { question } from "./dialog.js";
import { saveAs } from "./dom.js";
import { fieldDay } from "./time.js";
import { toast } from "./toast.js";
import { counted } from "./wording.js";

/** @param {import("./contract.js").Desk} desk */
export async function exportFile({ backend, own }) {
  async function save() {
    let warning = "";
    const lines = await backend.export({
      onDamaged: (count) => (warning = `, without ${counted(count, "damaged record", "damaged records")}`),
    });
    const name = `memorandum-${own ? "part-" : ""}${fieldDay(Date.now())}.jsonl`;
    saveAs(new Blob([lines], { type: "application/x-ndjson" }), name);
    toast(`Exported ${own ? "this part" : "everything"} to ${name}${warning}`);
  }
  if (!own) return save();
  const note = `This page was started for ${own}. The file will hold that project and the memories that have none, but no other project.`;
  await question("Export a part?", note, "Export this part").run(save);
}
