// Tells the static site's service worker which files make up this release.
import { createHash } from "node:crypto";
import { readdir, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { CACHE, cachePath } from "../src/browser/download.js";

const WORKER = "service-worker.js";

/** @param {string} site */
export async function listRelease(site) {
  const names = (await readdir(site, { recursive: true })).filter((name) => /\.\w+$/.test(name) && name !== WORKER).sort();
  const [files, modules] = [/** @type {object[]} */ ([]), /** @type {object[]} */ ([])];
  const version = createHash("sha256");
  for (const name of names) {
    const hash = createHash("sha256").update(await readFile(join(site, name))).digest();
    version.update(name).update(hash);
    const [path, integrity] = [`./${name.replaceAll("\\", "/")}`, `sha256-${hash.toString("base64")}`];
    if (/^generated.*\.wasm$/.test(name)) modules.push({ path, integrity, key: cachePath(hash.toString("hex")) });
    // Some hosts redirect index.html to its folder, and some add to a page on its way out.
    else files.push(name === "index.html" ? { path: "./", integrity: "" } : { path, integrity });
  }
  const release = { version: version.digest("hex").slice(0, 16), files, modules, moduleCache: CACHE };
  const code = (await readFile(join(site, WORKER), "utf8")).replace(/^const RELEASE = .*\n/, "");
  await writeFile(join(site, WORKER), `const RELEASE = ${JSON.stringify(release)};\n${code}`);
}
