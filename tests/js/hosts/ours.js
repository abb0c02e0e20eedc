// The `memorandum` binary: a process for each call, printing JSON.
import { execFile } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { built, scratch } from "../rig/paths.js";

/** Arguments that are not flags, in order, and flags whose names differ from the argument's. */
const POSITIONAL = { store: ["text"], recall: ["query"], correct: ["id", "text"], get: ["id"], forget: ["ids"] };
const FLAGS = { tags: "tag", ttl_seconds: "ttl" };

function commandLine(command, request) {
  const positional = POSITIONAL[command] ?? [];
  const flags = Object.entries(request)
    .filter(([name]) => !positional.includes(name))
    .flatMap(([name, values]) =>
      [values].flat().map((value) => {
        const flag = `--${FLAGS[name] ?? name.replaceAll("_", "-")}`;
        return value === true ? flag : `${flag}=${typeof value === "object" ? JSON.stringify(value) : value}`;
      }),
    );
  return [command, ...flags, "--", ...positional.flatMap((name) => request[name] ?? [])];
}

export function openOurs(file = join(scratch(), "memories.db"), ...options) {
  async function run(...words) {
    const flags = ["--store", file, "--json", ...options, ...words];
    try {
      return (await promisify(execFile)(built("dist/memorandum"), flags, { maxBuffer: 2 ** 30 })).stdout;
    } catch (failure) {
      const reported = /^\{[^]*\}$/m.exec(`${failure.stdout}\n${failure.stderr}`);
      if (failure.code !== 1 || !reported) throw failure;
      const { error, message } = JSON.parse(reported[0]);
      throw Object.assign(new Error(message), { code: error });
    }
  }
  const operation = (command) => async (request = {}) => JSON.parse(await run(...commandLine(command, request)));
  const commands = ["store", "recall", "correct", "get", "recent", "forget", "health", "maintain"];
  return {
    ...Object.fromEntries(commands.map((command) => [command, operation(command)])),
    async import(text) {
      const path = join(scratch(), "import.jsonl");
      writeFileSync(path, text);
      return JSON.parse(await run("import", path));
    },
    export: () => run("export"),
    close: async () => {},
  };
}
