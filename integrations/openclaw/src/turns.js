// What was said in the last exchange of a conversation, as lines to import.
import { withoutBlocks } from "./block.js";

/** @typedef {{ role: string, timestamp?: number, content?: string | { type: string, text?: string }[] }} Message */

/** @param {Message} message */
function said({ content = [] }) {
  const parts = typeof content === "string" ? [content] : content.filter(({ type }) => type === "text").map(({ text }) => text);
  return withoutBlocks(parts.join("\n\n")).trim();
}

/**
 * Earlier exchanges are left alone: they were captured then, or were said while capture was off.
 * @param {Message[]} messages
 * @param {string | undefined} conversation
 */
export function lastExchange(messages, conversation) {
  const start = messages.findLastIndex(({ role }) => role === "user");
  const spoken = messages.slice(Math.max(start, 0)).filter((it) => ["user", "assistant"].includes(it.role) && said(it));
  const turns = spoken.map((message) => ({
    text: said(message),
    speaker: message.role,
    thread: conversation,
    recorded_at: message.timestamp && new Date(message.timestamp),
    stored_by: { client: "openclaw", conversation },
  }));
  return turns.map((turn) => JSON.stringify(turn)).join("\n");
}
