// Describes an npm package as TypeScript sees its sources: each entry point's exports, and what its functions and the
// methods of its classes take and give.
import { readFileSync } from "node:fs";
import { join } from "node:path";

import { API, ModuleKind, ScriptTarget, SymbolFlags, TypeFlags } from "typescript/sync";

import { fields } from "../schema.js";

const OPTIONS = { allowJs: true, strict: true, module: ModuleKind.NodeNext, target: ScriptTarget.ES2023, types: [] };

/** `[subpath and conditions, file]` for each leaf of package.json's `exports`. */
function entryPoints(exports, path = []) {
  if (typeof exports === "string") return [[path.filter((step) => step !== "default").join(" "), exports]];
  return Object.entries(exports).flatMap(([step, inner]) => (step === "types" ? [] : entryPoints(inner, [...path, step])));
}

/** One schema that allows what any of these does. */
function either(schemas) {
  if (schemas.length === 1) return schemas[0];
  const objects = schemas.filter(({ properties }) => properties);
  return {
    ...Object.assign({}, ...schemas),
    type: [...new Set(schemas.flatMap(({ type }) => type))],
    enum: schemas.every((schema) => schema.enum) ? schemas.flatMap((schema) => schema.enum) : undefined,
    properties: Object.assign({}, ...objects.map(({ properties }) => properties)),
    required: objects[0]?.required.filter((name) => objects.every(({ required }) => required.includes(name))),
  };
}

class Reader {
  description = {};
  #checker;

  constructor(checker) {
    this.#checker = checker;
  }

  module(entry, file) {
    const has = {};
    for (const exported of this.#checker.getExportsOfModule(this.#checker.getSymbolOfSourceFile(file))) {
      const symbol = exported.flags & SymbolFlags.Alias ? this.#checker.getAliasedSymbol(exported) : exported;
      if (symbol.flags & SymbolFlags.Type) has[`type ${exported.name}`] = true;
      if (symbol.flags & SymbolFlags.Value) has[exported.name] = true;
      if (symbol.flags & SymbolFlags.Class) this.#class(symbol);
      if (symbol.flags & SymbolFlags.Function) this.#member(`${entry} ${exported.name}`, symbol);
    }
    this.description[entry] = { has };
  }

  #class(symbol) {
    if (this.description[`class ${symbol.name}`]) return;
    const type = this.#checker.getDeclaredTypeOfSymbol(symbol);
    const bases = type.getBaseTypes() ?? [];
    const inherited = bases.flatMap((base) => base.getProperties().map(({ name }) => name));
    const has = Object.fromEntries(bases.map((base) => [`extends ${base.getSymbol().name}`, true]));
    this.description[`class ${symbol.name}`] = { has };
    for (const member of type.getProperties()) {
      if (!member.name.includes("#") && !inherited.includes(member.name)) this.#member(`${symbol.name}.${member.name}`, member);
    }
  }

  #member(name, symbol) {
    const type = this.#checker.getTypeOfSymbol(symbol);
    const [signature] = type.getCallSignatures();
    if (!signature) {
      this.description[name] = { gives: fields("value", this.#schema(type)) };
      return;
    }
    const parameters = signature.getParameters().map((parameter, index) =>
      fields(`argument ${index + 1}`, this.#schema(this.#checker.getTypeOfSymbol(parameter)), {
        required: !this.#checker.isOptionalParameter(parameter.valueDeclaration.resolve()),
      }),
    );
    const result = signature.getReturnType();
    const awaited = this.#checker.getAwaitedType(result);
    this.description[name] = {
      takes: Object.assign({}, ...parameters),
      gives: fields(awaited.id === result.id ? "result" : "promise", this.#schema(awaited)),
    };
  }

  /** A JSON Schema, whose types may also be `function` or the name of a class. */
  #schema(type) {
    if (type.flags & (TypeFlags.Any | TypeFlags.Unknown)) return {};
    if (type.isUnionType()) {
      const present = type.getTypes().filter(({ flags }) => !(flags & TypeFlags.Undefined));
      const schema = either(present.map((member) => this.#schema(member)));
      return schema.enum?.toSorted().join() === "false,true" ? { type: "boolean" } : schema;
    }
    if (type.isLiteralType()) return { type: typeof type.value, enum: [type.value] };
    if (type.isIntrinsicType()) return { type: this.#checker.typeToString(type) };
    if (this.#checker.isArrayType(type)) return { type: "array", items: this.#schema(this.#checker.getTypeArguments(type)[0]) };
    if (type.getCallSignatures().length > 0) return { type: "function" };

    const symbol = type.getSymbol();
    if (symbol?.flags & SymbolFlags.Class) this.#class(symbol);
    // The platform's classes, such as `Date`, are declared as variables.
    if (symbol?.flags & (SymbolFlags.Class | SymbolFlags.Variable)) return { type: symbol.name };
    const members = type.getProperties();
    return {
      type: "object",
      properties: Object.fromEntries(members.map((member) => [member.name, this.#schema(this.#checker.getTypeOfSymbol(member))])),
      required: members.filter(({ flags }) => !(flags & SymbolFlags.Optional)).map(({ name }) => name),
    };
  }
}

export function describePackage(folder) {
  const { name, exports } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
  const entries = entryPoints(exports).map(([entry, file]) => [name + entry.slice(1), join(folder, file)]);
  const api = new API({ cwd: folder });
  try {
    const program = api.createProgram([...new Set(entries.map(([, file]) => file))], OPTIONS);
    const reader = new Reader(program.getProject().checker);
    for (const [entry, file] of entries) reader.module(entry, file);
    return reader.description;
  } finally {
    api.close();
  }
}
