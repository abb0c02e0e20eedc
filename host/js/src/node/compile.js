import { readFile } from "node:fs/promises";

/**
 * @param {{ name: string, url: URL }[]} modules
 * @returns {Promise<Record<string, WebAssembly.Module>>}
 */
export async function compile(modules) {
  const compiled = modules.map(async ({ name, url }) => [name, await WebAssembly.compile(await readFile(url))]);
  return Object.fromEntries(await Promise.all(compiled));
}
