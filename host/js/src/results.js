// The component's replies, as the JSON of the MCP tools.

/** @import * as Wit from "../generated/interfaces/memorandum-memory-memories.js" */

/**
 * Renames fields to snake case at every depth, and leaves out the absent ones.
 * @param {any} value
 * @returns {any}
 */
function snakeCased(value) {
  if (Array.isArray(value)) return value.map(snakeCased);
  if (typeof value !== "object") return value;
  return Object.fromEntries(
    Object.entries(value)
      .filter(([, field]) => field !== undefined)
      .map(([name, field]) => [name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`), snakeCased(field)]),
  );
}

/** @param {Wit.Memory} record */
function memory(record) {
  const filled = Object.entries(record).filter(([, field]) => (Array.isArray(field) ? field.length > 0 : field));
  const fields = snakeCased(Object.fromEntries(filled));
  if (record.metadata) fields.metadata = JSON.parse(record.metadata);
  fields.status = record.status.replaceAll("-", "_");
  return fields;
}

/** @param {Wit.Memory} record */
const summary = ({ id, key, text }) => snakeCased({ id, key, text });

/**
 * Drops the noise that widening a 32-bit float adds.
 * @param {number} score
 */
const rounded = (score) => Math.round(score * 1e4) / 1e4;

/**
 * Whoever stores something sensitive is told that neither a folder nor OPFS is encrypted.
 * @param {Wit.Memory} record
 */
const written = (record) => ({ memory: memory(record), ...(record.sensitive && { encrypted: false }) });

/**
 * @param {Wit.Hit} record
 * @param {boolean | undefined} explain
 */
function hit({ memory: found, score, similarity, reasons }, explain) {
  const fields = { ...memory(found), score: rounded(score), similarity: rounded(similarity) };
  if (explain) fields.reasons = reasons.map((reason) => ({ ...reason, score: rounded(reason.score) }));
  return fields;
}

export const results = {
  /** @param {Wit.StoreReply} reply */
  store: (reply) => ({
    outcome: reply.outcome,
    ...written(reply.memory),
    similar: reply.similar.map((near) => ({ ...memory(near.memory), similarity: rounded(near.similarity) })),
  }),
  /**
   * @param {Wit.RecallReply} reply
   * @param {Partial<Wit.RecallRequest>} request
   */
  recall: ({ results, reranked }, { explain, mode }) => ({
    results: results.map((found) => hit(found, explain)),
    ...(mode === "thorough" && { reranked }),
  }),
  correct: written,
  /** @param {Wit.GetReply} reply */
  get: (reply) => ({
    memory: memory(reply.memory),
    replaced: reply.replaced.map(memory),
    replaced_by: reply.replacedBy.map(memory),
  }),
  /** @param {Wit.RecentReply} reply */
  recent: ({ results, cursor }) => ({ results: results.map(memory), ...(cursor && { cursor }) }),
  /**
   * @param {Wit.ForgetReply} reply
   * @param {Wit.ForgetRequest} request
   */
  forget: (reply, { dryRun }) => ({
    deleted_ids: reply.deleted.map(({ id }) => id),
    deleted: reply.deleted.map(summary),
    candidates: reply.candidates.map(summary),
    ...(dryRun && { dry_run: true }),
  }),
  /** @param {{ memories: Wit.Memory[], tokens: number }} reply */
  context: (reply) => ({ memories: reply.memories.map(memory), tokens: reply.tokens }),
  /** @param {{ deadLetter: number }} reply */
  health: (reply) => ({ status: reply.deadLetter > 0 ? "degraded" : "ok", ...snakeCased(reply) }),
  overview: snakeCased,
  maintain: snakeCased,
};
