// Builds the npm package in place, and the static site in dist/site.
// Usage: npm run build [-- COMPONENT_FOLDER]
import { execSync } from "node:child_process";
import { cp, readFile, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { listRelease } from "./offline.js";
import { transpileComponents } from "./transpile.js";

const root = fileURLToPath(new URL("../../..", import.meta.url));
const source = join(root, "host/js");
const components = process.argv[2] ?? join(root, "dist/component");
const site = join(root, "dist/site");

async function buildPackage() {
  await transpileComponents(components);
  await import("./declare.js");
  await rm(join(source, "types"), { recursive: true, force: true });
  execSync("npx --no -- tsc -p tsconfig.types.json", { cwd: source, stdio: "inherit" });
  // tsc copies no declaration that it did not write.
  for (const file of ["shapes.d.ts", "operations.d.ts"]) await cp(join(source, "src", file), join(source, "types", file));
  for (const licence of ["LICENSE-MIT", "LICENSE-APACHE"]) await cp(join(root, licence), join(source, licence));
  await cp(join(root, "dist/licences"), join(source, "licences"), { recursive: true });
  await cp(join(root, "docs/javascript.md"), join(source, "README.md"));
}

async function buildSite() {
  // Types, the server's back end, and what only Node loads: src/node and the files component.
  const unused = /(\.d\.ts|(backend-http|session|upload)\.js|[\\/](node|interfaces|files\.[\w.]+))$/;
  const options = { recursive: true, filter: (/** @type {string} */ path) => !unused.test(path) };
  await rm(site, { recursive: true, force: true });
  await cp(join(source, "page"), site, options);
  for (const folder of ["src", "generated"]) await cp(join(source, folder), join(site, folder), options);
  await cp(join(components, "readers.wasm"), join(site, "readers.wasm"));

  // The page is the site's root, so the package moves from beside it to below it.
  const backend = join(site, "backend.js");
  await writeFile(backend, (await readFile(backend, "utf8")).replaceAll('"../src/', '"./src/'));
  await listRelease(site);
}

await buildPackage();
await buildSite();
