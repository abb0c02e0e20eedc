// Packs the plugin into dist/memorandum-openclaw.tgz, with the npm package inside it and the tools of the JSON API.
import { execSync } from "node:child_process";
import { cp, mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";

/** @typedef {{ set: string, name: string, tool: string | null, description: string, unlisted: string[], arguments: any }} Operation */

const at = (/** @type {string} */ path) => new URL(path, import.meta.url);
const read = async (/** @type {string} */ path) => JSON.parse(await readFile(at(path), "utf8"));
/** Renames `memory_get`, as OpenClaw has its own tool of that name, which reads its Markdown files. */
const renamed = (/** @type {string} */ text) => text.replaceAll("memory_get", "memory_read");

/** @param {Operation} operation */
function toolOf({ name, tool, description, unlisted, arguments: schema }) {
  const listed = Object.entries(schema.properties).filter(([argument]) => !unlisted.includes(argument));
  const parameters = { ...schema, properties: Object.fromEntries(listed), additionalProperties: false };
  return { operation: name, name: renamed(tool ?? name), description: renamed(description), parameters };
}

/** @type {{ operations: Operation[] }} */
const { operations } = await read("../../guest/api/operations.json");
const tools = operations.filter(({ set, tool }) => set === "native" && tool).map(toolOf);
const names = tools.map(({ name }) => name);
const manifest = {
  ...(await read("openclaw.plugin.json")),
  contracts: { tools: names },
  // A tool that names no profile is hidden from an agent that has one.
  toolMetadata: Object.fromEntries(names.map((name) => [name, { profiles: ["coding", "messaging"] }])),
};

const staged = await mkdtemp(join(tmpdir(), "memorandum-openclaw-"));
try {
  await cp(at("."), staged, { recursive: true });
  await cp(at("../../host/js"), join(staged, "node_modules/memorandum"), { recursive: true });
  for (const licence of ["LICENSE-MIT", "LICENSE-APACHE"]) await cp(at(`../../${licence}`), join(staged, licence));
  await writeFile(join(staged, "src/tools.json"), JSON.stringify(tools));
  await writeFile(join(staged, "openclaw.plugin.json"), JSON.stringify(manifest, null, 2));
  const packed = execSync("npm pack --silent", { cwd: staged, encoding: "utf8" }).trim();
  await cp(join(staged, packed), at("../../dist/memorandum-openclaw.tgz"));
} finally {
  await rm(staged, { recursive: true });
}
