// Turns the components in a folder into the ES modules and core modules of generated/.
import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { mkdir, readFile, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { transpile } from "@bytecodealliance/jco";

const generated = new URL("../generated/", import.meta.url);

/** @param {string} folder */
export async function transpileComponents(folder) {
  const names = ["memorandum", "files"];
  const missing = names.map((name) => join(folder, `${name}.wasm`)).find((path) => !existsSync(path));
  if (missing) throw new Error(`${missing} is missing: run \`memorandum component --out ${folder}\``);

  await rm(generated, { recursive: true, force: true });
  await mkdir(generated);
  for (const name of names) {
    const { files } = await transpile(await readFile(join(folder, `${name}.wasm`)), {
      name,
      instantiation: "async",
      wasiShim: false,
      nodejsCompat: false,
    });
    const code = Object.entries(files).filter(([file]) => !file.endsWith(".d.ts"));
    for (const [file, content] of code) {
      await writeFile(new URL(file, generated), file.endsWith(".js") ? withoutNode(content) : content);
    }
    const cores = code.filter(([file]) => file.endsWith(".wasm"));
    await writeFile(new URL(`${name}.modules.js`, generated), moduleList(cores));
  }
}

/**
 * Removes jco's import of `node:fs`. jco writes it even when told not to use it, and a bundler would follow it.
 * @param {Uint8Array} code
 */
function withoutNode(code) {
  return new TextDecoder().decode(code).replace('await import("node:fs/promises")', "undefined");
}

/**
 * Bundlers find assets only in a literal `new URL("…", import.meta.url)`, so each is spelled out.
 * Vite would turn the small ones into `data:` addresses, which a strict policy refuses to fetch.
 * @param {[string, Uint8Array][]} cores
 */
function moduleList(cores) {
  const rows = cores.map(([file, content]) => {
    const sha256 = createHash("sha256").update(content).digest("hex");
    const url = `new URL("./${file}?no-inline", import.meta.url)`;
    return `  { name: "${file}", url: ${url}, bytes: ${content.length}, sha256: "${sha256}" },\n`;
  });
  return `export const modules = [\n${rows.join("")}];\n`;
}
