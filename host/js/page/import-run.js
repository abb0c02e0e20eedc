// Sends the rows of some files to the store, for a preview or for good, and reports what became of them.
import { asSentence, plainly } from "./errors.js";
import { fieldsOf } from "./json.js";

/** @import { Desk } from "./contract.js" */
/** @import { Row, Source } from "./reader.js" */
/** @import { Verdict } from "../src/shapes.js" */
/** @typedef {{ line: number, verdict: Verdict, note: string }} Note */
/** @typedef {Record<Verdict | "forgotten", number> & { notes: string[], sample: string[] }} Report */

/**
 * @typedef {object} Choices
 * @property {string} owner whose rows to take, if the files have several
 * @property {string} project
 * @property {boolean} dry_run
 * @property {(share: number) => void} onProgress
 */

const SAMPLE = 20;
const COUNTS = /** @type {const} */ (["imported", "duplicate", "skipped", "refused", "forgotten"]);

/**
 * @param {Desk} desk
 * @param {Source[]} sources
 * @param {Choices} choices
 */
export async function runImport(desk, sources, choices) {
  const total = emptyReport();
  for (const [at, source] of sources.entries()) {
    const onProgress = (/** @type {number} */ share) => choices.onProgress((at + share) / sources.length);
    const report = await importSource(desk, source, { ...choices, onProgress });
    for (const name of COUNTS) total[name] += report[name];
    total.notes = total.notes.concat(report.notes.map((note) => (sources.length > 1 ? `${source.name}: ${note}` : note)));
    total.sample = total.sample.concat(report.sample).slice(0, SAMPLE);
  }
  return total;
}

/** @returns {Report} */
const emptyReport = () => ({ imported: 0, duplicate: 0, skipped: 0, refused: 0, forgotten: 0, notes: [], sample: [] });

/**
 * @param {Desk} desk
 * @param {Source} source
 * @param {Choices} choices
 */
async function importSource({ backend, own }, { format, rows, warnings }, { owner, project, dry_run, onProgress }) {
  const report = emptyReport();
  /** @type {Note[]} */
  const notes = [];
  /** @type {{ line: number, json: string, text: string }[]} */
  const sent = [];
  /** @type {string[]} */
  const tombstones = [];
  for (const { line, json, skipped, refused } of rowsOf(owner, rows)) {
    const fields = fieldsOf(json ?? "");
    if (json === undefined) {
      const verdict = refused ? "refused" : "skipped";
      report[verdict] += 1;
      notes.push({ line, verdict, note: asSentence(refused ?? skipped ?? "") });
    } else if (fields.forgotten === true) {
      tombstones.push(json);
    } else {
      // The store gives no project to a row that has an id, so add one here: other systems have no projects.
      const isPlaced = project && format !== "native" && "id" in fields && !("scope" in fields);
      const placed = isPlaced ? json.replace("{", () => `{"scope":${JSON.stringify(project)},`) : json;
      sent.push({ line, json: placed, text: String(fields.text) });
    }
  }

  const result = await backend.import(sent.map(({ json }) => json).join("\n"), {
    dry_run,
    scope: own ? undefined : project || undefined,
    onProgress: ({ done, total }) => onProgress(done / total),
  });
  // Tombstones go separately, as a store in the browser would count them as memories.
  if (!dry_run && tombstones.length > 0) await backend.import(tombstones.join("\n"));

  for (const name of COUNTS) report[name] += name === "forgotten" ? tombstones.length : result[name];
  for (const { line, verdict, note } of result.notes) notes.push({ line: sent[line - 1].line, verdict, note: plainly(note) });
  const leftOut = new Set(notes.filter(isLeftOut).map(({ line }) => line));
  report.sample = sent.filter(({ line }) => !leftOut.has(line)).slice(0, SAMPLE).map(({ text }) => text);
  report.notes = warnings.concat(notes.sort((a, b) => a.line - b.line).map(worded));
  return report;
}

/**
 * @param {string} owner
 * @param {Row[]} rows
 * @returns {Row[]}
 */
function rowsOf(owner, rows) {
  if (!owner) return rows;
  return rows
    .filter((row) => (row.owner ?? owner) === owner)
    .map((row) => (row.owner || !row.json ? row : { line: row.line, owner, skipped: "it names no user or collection" }));
}

/** @param {Note} note */
const isLeftOut = ({ verdict }) => verdict === "skipped" || verdict === "refused";

/** @param {Note} noted */
const worded = (noted) => `Line ${noted.line}${isLeftOut(noted) ? `, ${noted.verdict}` : ""}: ${noted.note}`;
