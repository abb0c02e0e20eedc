// Failures as a person reads them. The API's own messages are written for programs and models.

/** A failure whose message is already in the page's words. */
export class Refusal extends Error {}

const UUID = /[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}/g;

/** @type {Record<string, string>} */
export const FIELD_NAMES = {
  text: "the text",
  key: "the key",
  scope: "the project",
  only_scope: "the project",
  category: "the category",
  tags: "the tags",
  source: "the source",
  thread: "the conversation",
  metadata: "the metadata",
  query: "the search",
  containing: "the search",
  event_at: "“Happened on”",
  valid_from: "“True from”",
  valid_to: "“No longer true from”",
  recorded_at: "the date stored",
  expires_at: "the date to erase it",
  superseded_at: "the date replaced",
  superseded_by: "the later versions",
  supersedes: "the earlier versions",
  stored_by: "the client",
  as_of: "“As of”",
};

/** @type {[RegExp, string][]} */
const REWORDINGS = [
  [/^the window from .* is empty/, "“No longer true from” must be a later day than “True from”."],
  [/^this memory ends, but/, "This memory has an end, and its key belongs to one that has none. Use another key."],
  [/ holds that key; /, "Another memory in that project has the same key."],
  [/^`(\w+)` seems to hold (.*?), so nothing was stored/, "`$1` seems to hold $2, so it was not stored."],
  [/^`(\w+)` is not an instant/, "`$1` is not a date that can be read."],
  [/^`(\w+)` is over its limit of ([^;]*)/, "`$1` may have at most $2."],
  [/^`(\w+)` is blank/, "`$1` is empty."],
  [/^`containing` has no word/, "An exact search needs at least one word."],
  [/^damaged records were set aside/, "Some memories are damaged, and were set aside. Import an export to get them back."],
  [/^the store's file is damaged/, "The file that holds these memories is damaged, and was left as it is."],
  [/^this is already stored as .* due to replace/, "That is already here, and a later version is due to replace it."],
  [/^this token is read-only/, "This token can only read."],
];

/** @type {Record<string, string>} */
const BY_CODE = {
  already_superseded: "This memory has been replaced in the meantime. Open its newest version, and try again there.",
  not_found: "That memory is no longer here. It may have been forgotten elsewhere.",
  insufficient_scope: "This token does not allow that.",
  quota_exceeded: "Your space on this server is full. Forget some memories to make room. You can still read and export them.",
};

/** @param {unknown} error */
export const codeOf = (error) => (error instanceof Error && "code" in error ? String(error.code) : "");

/** @param {unknown} error a failure, or a message of the API */
export function plainly(error) {
  if (error instanceof Refusal) return error.message;
  if (Object.hasOwn(BY_CODE, codeOf(error))) return BY_CODE[codeOf(error)];
  const message = error instanceof Error ? error.message : String(error);
  const [pattern, wording = ""] = REWORDINGS.find(([pattern]) => pattern.test(message)) ?? [];
  const reworded = pattern?.exec(message)?.[0].replace(pattern, wording) ?? message;
  const named = reworded.replace(/`([^`]*)`/g, (code, name) => (Object.hasOwn(FIELD_NAMES, name) ? FIELD_NAMES[name] : code));
  return asSentence(named.replace(UUID, "another memory"));
}

/** @param {string} message a program's message that already uses names the person knows */
export const asSentence = (message) => message.replace(/`([^`]*)`/g, "“$1”").replace(/^./, (first) => first.toUpperCase());
