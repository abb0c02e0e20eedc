// Describes a WIT package: each of our interfaces, declaration by declaration, and what each world imports and exports.
// jco checks the package and resolves its worlds. It prints no interfaces, so those are read from the source.
import { cpSync, mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";

import { componentEmbed, componentNew, componentWit } from "@bytecodealliance/jco";

/** Without comments, `@since` and `@deprecated`, trailing commas or a layout of its own. */
function normalised(source) {
  return source
    .replace(/\/\/.*|\/\*[^]*?\*\//g, " ")
    .replace(/@(since|deprecated)\s*\([^)]*\)/g, " ")
    .replace(/\s+/g, " ")
    .replace(/ ?(->|[{}()<>,:;=]) ?/g, "$1")
    .replace(/,([})>])/g, "$1");
}

/** Splits after each `;` or `}` that ends a declaration. */
function declarations(text) {
  const found = [];
  let [depth, start] = [0, 0];
  for (const { 0: mark, index } of text.matchAll(/\{|\};?|;/g)) {
    depth += { "{": 1, "}": -1, ";": 0 }[mark[0]];
    if (depth > 0) continue;
    found.push(text.slice(start, index + mark.length).replace(/;$/, "").trim());
    start = index + mark.length;
  }
  return found;
}

const body = (declaration) => declarations(declaration.slice(declaration.indexOf("{") + 1, -1));
const spaced = (text) => text.replace(/[,:](?![\w-]+\/)/g, "$& ").replace("->", " -> ");

/** An interface's declarations by name, as their order means nothing. */
function members(declaration) {
  return Object.fromEntries(
    body(declaration).flatMap((member) => {
      const [, from, used] = /^use (.*)\.\{(.*)\}$/.exec(member) ?? [];
      if (from) return used.split(",").map((name) => [`use ${name}`, from]);
      const [, name, rest] = /^([^:={]+)[:=]?(.*)$/.exec(member);
      return [[name, spaced(rest)]];
    }),
  );
}

/** The root is a package, and so is each entry of deps/, where an earlier version of ours would be. Other folders are not promised. */
function packages(root) {
  const sources = new Map();
  for (const file of readdirSync(root, { recursive: true }).filter((name) => /^(deps\/.*|[^/]*)\.wit$/.test(name))) {
    const owner = dirname(file) === "deps" ? file : dirname(file);
    sources.set(owner, `${sources.get(owner) ?? ""}\n${readFileSync(join(root, file), "utf8")}`);
  }
  return [...sources].map(([owner, source]) => {
    const all = declarations(normalised(source));
    const [, name, version] = all.map((one) => /^package ([^@{]+)(@[^{]+|)$/.exec(one)).find(Boolean);
    const named = (keyword) => all.filter((one) => one.startsWith(`${keyword} `)).map((one) => [/ ([^{]+)/.exec(one)[1], one]);
    return { isRoot: owner === ".", name, version, interfaces: named("interface"), worlds: named("world") };
  });
}

async function describeWorld(root, world, interfaces) {
  const component = await componentNew(await componentEmbed({ witPath: root, world, dummy: true }), []);
  const items = body(declarations(normalised(await componentWit(component))).find((one) => one.startsWith("world ")));
  const listed = (keyword) => items.filter((item) => item.startsWith(keyword)).map((item) => item.slice(keyword.length + 1));
  const functions = (id) => Object.entries(interfaces[id] ?? {}).filter(([, type]) => /^(async )?func\(/.test(type));
  const isOnlyTypes = (id) =>
    interfaces[id] && functions(id).length === 0 && !Object.keys(interfaces[id]).some((name) => name.startsWith("resource "));

  const has = {};
  for (const id of listed("export")) {
    has[`export ${id}`] = true;
    // `wasmtime run --invoke` refuses a function's bare name once two exports have it.
    for (const [name] of functions(id)) has[`${name}()`] = `${name}()` in has ? "ambiguous" : "unambiguous";
  }
  const imports = listed("import").filter((id) => !isOnlyTypes(id));
  return { has, needs: Object.fromEntries(imports.map((id) => [`import ${id}`, true])) };
}

export async function describeWit(root) {
  const all = packages(root);
  const main = all.find(({ isRoot }) => isRoot);
  const interfaces = Object.fromEntries(
    all
      .filter(({ name }) => name.split(":")[0] === main.name.split(":")[0])
      .flatMap(({ name, version, interfaces }) => interfaces.map(([id, source]) => [`${name}/${id}${version}`, members(source)])),
  );
  const description = Object.fromEntries(Object.entries(interfaces).map(([id, is]) => [`interface ${id}`, { is }]));
  for (const [world] of main.worlds) description[`world ${world}`] = await describeWorld(root, world, interfaces);
  return description;
}

/** A package of one file, which imports from the package in the folder `dependency`. What that declares is left out. */
export async function describeDependent(file, dependency) {
  const root = mkdtempSync(join(tmpdir(), "memorandum-wit-"));
  try {
    cpSync(file, join(root, "dependent.wit"));
    cpSync(join(dependency, "deps"), join(root, "deps"), { recursive: true });
    for (const name of readdirSync(dependency).filter((name) => name.endsWith(".wit"))) {
      cpSync(join(dependency, name), join(root, "deps/dependency", name));
    }
    const imported = await describeWit(dependency);
    return Object.fromEntries(Object.entries(await describeWit(root)).filter(([part]) => !(part.startsWith("interface ") && part in imported)));
  } finally {
    rmSync(root, { recursive: true });
  }
}
