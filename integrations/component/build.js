// Wraps dist/component/memorandum-wasi.wasm in the functions of tools.wit, as memorandum-tools.wasm beside it.
import { cp, mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { componentEmbed, componentNew, parse, print } from "@bytecodealliance/jco";

/** @typedef {{ name: string, parameters: string[], docs: string }} Tool */

const API = "memorandum:memory/api@1.0.0";
const HEADER_BYTES = 8;
const [CUSTOM_SECTION, COMPONENT_SECTION] = [0, 4];
const at = (/** @type {string} */ path) => new URL(path, import.meta.url);

/** @param {string} wit */
function toolsIn(wit) {
  return [...wit.matchAll(/((?: *\/\/\/.*\n)+) *export ([\w-]+): func\((.+?)\)/g)].map(([, docs, name, list]) => ({
    name,
    parameters: list.split(", ").map((parameter) => parameter.split(":")[0]),
    docs: docs.replaceAll(/\s*\/\/\/ /g, " ").trim(),
  }));
}

/**
 * The component that imports the JSON API and exports the tools.
 * @param {Tool[]} tools
 */
async function adapter(tools) {
  let names = "";
  const text = (/** @type {string} */ name) => {
    names += name;
    return `(i32.const ${256 + names.length - name.length}) (i32.const ${name.length})`;
  };
  const exported = tools.map(({ name, parameters }) => {
    const fields = parameters.map((it, n) => `(call $field ${text(it)} (local.get ${2 * n}) (local.get ${2 * n + 1}))`);
    return `(export "cabi_post_${name}" (func $release))
      (func (export "${name}") ${"(param i32 i32)".repeat(parameters.length)} (result i32)
        (call $begin) ${fields.join(" ")} (call $finish ${text(name.replace("memory-", ""))}))`;
  });
  const source = await readFile(at("tools.wat"), "utf8");
  const binary = await parse(`${source.trimEnd().slice(0, -1)} ${exported.join("\n")} (data (i32.const 256) "${names}"))`);

  const witPath = await mkdtemp(join(tmpdir(), "memorandum-wit-"));
  try {
    await cp(at("tools.wit"), join(witPath, "tools.wit"));
    await cp(at("../../wit/deps"), join(witPath, "deps"), { recursive: true });
    await cp(at("../../wit"), join(witPath, "deps/memory"), { recursive: true });
    return await componentNew(await componentEmbed({ binary, witPath }), []);
  } finally {
    await rm(witPath, { recursive: true });
  }
}

/**
 * @param {number} id
 * @param {Uint8Array} content
 */
function section(id, content) {
  const size = [0, 7, 14, 21, 28].map((shift) => ((content.length >>> shift) & 0x7f) | (shift < 28 ? 0x80 : 0));
  return Buffer.concat([Buffer.from([id, ...size]), content]);
}

/** @param {Uint8Array} component */
function* sectionsOf(component) {
  for (let start = HEADER_BYTES, end; start < component.length; start = end) {
    let [size, shift] = [0, 0];
    end = start + 1;
    do size += (component[end] & 0x7f) * 2 ** (7 * shift++);
    while (component[end++] & 0x80);
    end += size;
    yield { id: component[start], start, end };
  }
}

/**
 * Builds a component that nests `memory` and `tools`, wires them together, and has the imports of `memory`. Only the
 * wiring goes through the text format, with two empty components that the real ones then replace.
 * @param {Uint8Array} memory
 * @param {Uint8Array} tools
 * @param {string[]} names
 */
async function composed(memory, tools, names) {
  const firstNested = [...sectionsOf(memory)].find(({ id }) => id === COMPONENT_SECTION);
  const imports = await print(memory.subarray(0, firstNested?.start));
  const imported = [...imports.matchAll(/^ {2}\(import ("[^"]+") \(instance \(;(\d+);\)/gm)];
  const passed = imported.map(([, name, index]) => `(with ${name} (instance ${index}))`).join(" ");
  const joints = await parse(`${imports.trimEnd().slice(0, -1)}
    (component $memory) (component $tools)
    (instance $memory (instantiate $memory ${passed}))
    (instance $tools (instantiate $tools ${passed} (with "${API}" (instance $memory "${API}"))))
    ${names.map((name) => `(export "${name}" (func $tools "${name}"))`).join(" ")})`);
  const nested = [memory, tools];
  const sections = [...sectionsOf(joints)].map(({ id, start, end }) =>
    id === COMPONENT_SECTION ? section(id, nested.shift() ?? new Uint8Array()) : joints.subarray(start, end),
  );
  return Buffer.concat([joints.subarray(0, HEADER_BYTES), ...sections]);
}

/**
 * The section in which WIT's tools keep comments, and from which a host takes the tools' descriptions.
 * To those tools, the world of a finished component is always named `root`.
 * @param {Tool[]} tools
 */
function documentation(tools) {
  const name = "package-docs";
  const described = Object.fromEntries(tools.map(({ name, docs }) => [name, { docs }]));
  const json = JSON.stringify({ worlds: { root: { func_exports: described } } });
  return section(CUSTOM_SECTION, Buffer.from(`${String.fromCharCode(name.length)}${name}\x01${json}`));
}

const tools = toolsIn(await readFile(at("tools.wit"), "utf8"));
const memory = await readFile(at("../../dist/component/memorandum-wasi.wasm"));
const wrapped = await composed(memory, await adapter(tools), tools.map(({ name }) => name));
await writeFile(at("../../dist/component/memorandum-tools.wasm"), Buffer.concat([wrapped, documentation(tools)]));
