// The manual's commands work in the order given, and its links lead somewhere.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";

import { BINARY, scratch } from "./product.js";

const ROOT = fileURLToPath(new URL("../..", import.meta.url));
const FENCE = /^```(\w*)\n(.*?)^```$/gms;
const SERVER = /^memorandum (?:--\S+ (?:\S+ )?)*(?:mcp|serve|ui)(?: |$)/;

const read = (path) => readFileSync(path, "utf8");
const prose = (path) => read(path).replace(FENCE, "");

function commands(path) {
  return [...read(path).matchAll(FENCE)]
    .filter(([, language]) => language === "sh")
    .flatMap(([, , block]) => block.split("\n"))
    .filter((line) => line.startsWith("memorandum ") && !SERVER.test(line));
}

function anchors(path) {
  return [...prose(path).matchAll(/^#+ (.*)$/gm)].map(([, heading]) =>
    heading.toLowerCase().replace(/[^\w -]/g, "").replaceAll(" ", "-"),
  );
}

test("the commands run in order, in an empty home", async (t) => {
  const { folder, json } = scratch(t);
  // Nothing else is inherited: a variable such as CLAUDE_CONFIG_DIR would lead `connect` out of this home.
  const env = {
    HOME: folder,
    PATH: dirname(BINARY) + delimiter + process.env.PATH,
    MEMORANDUM_CACHE_DIR: json("setup").cache,
  };
  for (const page of ["README.md", "docs/cli.md", "docs/memories.md"]) {
    const lines = commands(join(ROOT, page));
    assert.notEqual(lines.length, 0, `${page} has no commands`);
    for (const line of lines) {
      await t.test(`${page}: ${line}`, () => {
        const options = { cwd: folder, env, encoding: "utf8", stdio: ["ignore", "ignore", "pipe"] };
        const { error, status, stderr } = spawnSync("bash", ["-o", "pipefail", "-c", line], options);
        assert.ifError(error);
        assert.equal(status, 0, stderr);
      });
    }
  }
});

test("relative links lead to a file, and to a heading in it", () => {
  const docs = readdirSync(join(ROOT, "docs")).filter((name) => name.endsWith(".md"));
  const broken = [];
  for (const page of ["README.md", "CONTRIBUTING.md", "SECURITY.md", ...docs.map((name) => `docs/${name}`)]) {
    const path = join(ROOT, page);
    for (const [, link] of prose(path).matchAll(/\]\((?!\w+:)([^)\s]+)\)/g)) {
      const [file, anchor] = link.split("#");
      const target = file ? join(dirname(path), file) : path;
      if (!existsSync(target) || (anchor && !anchors(target).includes(anchor))) broken.push(`${page}: ${link}`);
    }
  }
  assert.deepEqual(broken, []);
});
