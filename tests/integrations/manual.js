// The examples of docs/integrations.md, so that the tests run what the reader is told to.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";

export function example(heading) {
  const page = readFileSync(new URL("../../docs/integrations.md", import.meta.url), "utf8");
  const section = page.split("\n## ").find((it) => it.startsWith(`${heading}\n`));
  const code = section?.match(/```\w+\n(.*?)\n```/s)?.[1];
  assert.ok(code, `the manual has no example under ${heading}`);
  return code;
}

/** The words of each command, less the program's name. */
export const commands = (heading) =>
  example(heading)
    .split("\n")
    .map((line) => line.split(" ").slice(1));
