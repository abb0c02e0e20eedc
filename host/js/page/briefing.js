// What the hooks would give a new conversation with one prompt, and why. The calls are those of host/cli/src/hook.
import { asSentence } from "./errors.js";
import { hookBlock } from "./hook-block.js";
import { STATUS } from "./wording.js";

/** @import { Backend } from "./contract.js" */
/** @import { Hit, Memory } from "../src/shapes.js" */
/** @typedef {{ memory: Memory, why: string }} Entry */

/** The most characters of the prompt to search for, which keeps a query within its limit of 8 KiB. */
const QUERY_LENGTH = 2000;
const HITS = 20;
const NEAR_MISSES = 3;

/** @type {Record<string, string>} */
const SIGNALS = {
  meaning: "it is close in meaning",
  thread: "what was said around it matches",
  subject: "it starts with a word that the prompt names",
  date: "it is from the time that the prompt names",
  when: "the prompt asks when, and it names a time",
  replacement: "it replaces a memory that matches",
};

/**
 * @param {Backend} backend
 * @param {string} prompt
 * @param {string | undefined} project
 */
export async function briefing(backend, prompt, project) {
  const start = await backend.context({ carry_on: true, scope: project });
  const carried = start.last_conversation ?? [];
  const opening = {
    block: hookBlock(start),
    pinnedOmitted: start.pinned_omitted ?? 0,
    entries: [
      ...start.memories.map((memory) => ({ memory, why: whyAtStart(memory) })),
      ...carried.map((memory) => ({ memory, why: "It is how the last conversation here began or ended." })),
    ],
  };
  if (!prompt) return { opening };

  const given = [...start.memories, ...carried.filter(({ truncated }) => !truncated)].map(({ id }) => id);
  const rules = (await backend.context({ pinned: true, given, scope: project })).memories;
  const told = new Set([...given, ...rules.map(({ id }) => id)]);
  // Ask without `given`. The hook drops what a conversation has had without replacing it, and so does the code below.
  const needed = (await backend.context({ prompt, scope: project })).memories;
  const hits = await matches(backend, prompt, project);
  const entries = needed.map((memory) => {
    const why = whyNeeded(hits.find(({ id }) => id === memory.id));
    return { memory, why: told.has(memory.id) ? `Not repeated, as it was given at the start. ${why}` : why };
  });
  const missed = hits.filter(({ id }) => !told.has(id) && !needed.some((memory) => memory.id === id)).slice(0, NEAR_MISSES);
  return {
    opening,
    answer: {
      block: hookBlock({ memories: [...rules, ...needed.filter(({ id }) => !told.has(id))] }),
      entries: [...rules.map((memory) => ({ memory, why: whyAtStart(memory) })), ...entries],
      missed: missed.map((memory) => ({ memory, why: whyNot(memory) })),
    },
  };
}

/**
 * Searches for the prompt among the memories that the project can read, since only a search gives reasons.
 * @param {Backend} backend
 * @param {string} prompt
 * @param {string | undefined} project
 */
async function matches(backend, prompt, project) {
  const query = [...prompt].slice(0, QUERY_LENGTH).join("");
  const scopes = project === undefined ? [undefined] : [project, ""];
  const search = { query, limit: HITS, explain: true };
  const replies = await Promise.all(scopes.map((only_scope) => backend.recall({ ...search, only_scope })));
  return replies.flatMap(({ results }) => results).sort((a, b) => b.score - a.score);
}

/** @param {Memory} memory */
function whyAtStart({ pinned, key }) {
  if (pinned) return "It is pinned.";
  return key ? "It is among the newest that have a key, and those come first." : "It is among the newest, and there was room.";
}

/** @param {Hit | undefined} hit */
function whyNeeded(hit) {
  const reasons = (hit?.reasons ?? []).filter(({ score }) => score > 0).sort((a, b) => b.score - a.score);
  const parts = reasons.flatMap(({ signal, detail }) =>
    signal === "keywords" ? detail.replace(/^it has (.*)/, "it shares words with the prompt ($1)") : (SIGNALS[signal] ?? []),
  );
  if (parts.length === 0) return "It matches a part of the prompt, or may update or answer a memory that does.";
  return asSentence(`${new Intl.ListFormat("en").format(parts)}.`);
}

/** @param {Hit} hit */
function whyNot({ status, sensitive, speaker }) {
  if (status !== "current") return `${STATUS[status]}: only current memories are given.`;
  if (sensitive) return "It is sensitive, so it is never given unasked.";
  if (speaker) return "What was only said is quoted just when the prompt asks for something that no fact answers.";
  return "It is not a sure enough match, or there was no room. The assistant can still search for it.";
}
