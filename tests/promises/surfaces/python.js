// Describes a Python package. python.py reads its sources, and gives a schema for each argument and result.
import { execFileSync } from "node:child_process";
import { fileURLToPath } from "node:url";

import { fields } from "../schema.js";

const READER = fileURLToPath(new URL("python.py", import.meta.url));

const flattened = (schemas, required = []) =>
  Object.assign({}, ...Object.entries(schemas).map(([name, schema]) => fields(name, schema, { required: required.includes(name) })));

export function describePython(folder) {
  const parts = JSON.parse(execFileSync("python3", ["-I", READER, folder], { encoding: "utf8", stdio: "pipe" }));
  return Object.fromEntries(
    Object.entries(parts).map(([part, { has, takes, required, gives }]) => [
      part,
      { ...(has && { has }), ...(takes && { takes: flattened(takes, required) }), ...(gives && { gives: flattened(gives) }) },
    ]),
  );
}
