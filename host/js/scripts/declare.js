// Declares the types of generated/ from wit/ alone, so that type checking needs no Rust build.
import { mkdir, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { types } from "@bytecodealliance/jco";

const wit = fileURLToPath(new URL("../../../wit", import.meta.url));
const generated = fileURLToPath(new URL("../generated", import.meta.url));

for (const name of ["memorandum", "files"]) {
  const files = await types(wit, { name, worldName: name, instantiation: "async" });
  const modules = "export const modules: { name: string; url: URL; bytes: number; sha256: string }[];\n";
  for (const [file, content] of Object.entries({ ...files, [`${name}.modules.d.ts`]: modules })) {
    await mkdir(dirname(join(generated, file)), { recursive: true });
    await writeFile(join(generated, file), content);
  }
}
