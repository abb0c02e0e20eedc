// Tags in one text field. Commas separate them, and quotation marks allow a comma within one.

/** @param {string} typed */
export function readTags(typed) {
  const tags = [...typed.matchAll(/\s*"((?:[^"]|"")*)"\s*(?=,|$)|[^,]+/g)].map(([plain, quoted]) =>
    quoted === undefined ? plain.trim().replace(/^#/, "") : quoted.replaceAll('""', '"'),
  );
  return tags.filter(Boolean);
}

/** @param {string[]} tags */
export const writeTags = (tags) => tags.map((tag) => (/[,"]|^#/.test(tag) ? `"${tag.replaceAll('"', '""')}"` : tag)).join(", ");

/**
 * Takes each `#tag` out of a search, as lists show tags that way.
 * @param {string} query
 */
export function takeHashtags(query) {
  const hashtag = /(?<=^|\s)#([^\s,]+),?/g;
  return { tags: [...query.matchAll(hashtag)].map(([, tag]) => tag), rest: query.replace(hashtag, "").trim() };
}
