// How changes to the WIT package are judged.
import { describeWit } from "./surfaces/wit.js";
import { edited, folderOf, judge } from "./table.js";

const INTERFACES = `
interface types {
  type id = string;
  enum status { current, expired }
}
interface memories {
  use types.{id, status};
  /// What to keep; {braces} and all.
  record request {
    text: string,
    limit: option<u32>,
  }
  store: func(request: request) -> result<id, status>;
}
interface storage {
  variant failure { conflict, unavailable(string) }
  commit: func() -> result<_, failure>;
}
interface clock { now: func() -> u64; }
`;
const WORLD = "world sample { import storage; import clock; export memories; }";
const LENT = "package sample:lent; interface products { multiply: func(); }";
const SAMPLE = { "sample.wit": `package sample:memory@1.0.0;\n${INTERFACES}\n${WORLD}`, "deps/first/first.wit": "\t", "lent/lent.wit": LENT };

const exporting = (source, id) => ["world sample {", `${source}\nworld sample { export ${id};`];

/** Version 1 moves to deps/, and the world exports both. */
const secondVersion = (name) => [
  SAMPLE["sample.wit"],
  `package sample:memory@2.0.0;
  interface types { type id = u64; }
  interface memories { use types.{id}; ${name}: func() -> id; }
  world sample {
    import sample:memory/storage@1.0.0; import sample:memory/clock@1.0.0;
    export sample:memory/memories@1.0.0; export memories;
  }`,
  "\t",
  `package sample:memory@1.0.0;${INTERFACES}`,
];

judge((replacements, t) => describeWit(folderOf(t, edited(SAMPLE, replacements))), {
  breaking: [
    ["a record grows", ["text: string,", "text: string, key: option<string>,"], "record request"],
    ["a field is renamed", ["text:", "words:"], "record request"],
    ["a field changes its type", ["option<u32>", "option<u64>"], "record request"],
    ["fields change places", ["text: string,", "", "option<u32>,", "option<u32>, text: string,"], "record request"],
    ["an enum grows", ["expired }", "expired, superseded }"], "enum status"],
    ["a variant's payload changes", ["unavailable(string)", "unavailable(u32)"], "variant failure"],
    ["an alias changes", ["id = string", "id = u64"], "type id"],
    ["a parameter is renamed", ["func(request:", "func(given:"], "is store"],
    ["a function goes", ["commit: func() -> result<_, failure>;", ""], "is commit: gone"],
    ["an interface gains a function", ["commit:", "scan: func(); commit:"], "is scan: new"],
    ["the version changes in place", ["@1.0.0", "@1.1.0"], "memories@1.0.0: gone"],
    ["the world gains an import", ["world sample {", "interface log { say: func(); } world sample { import log;"], "import sample:memory/log"],
    ["the world imports a bare function", ["import clock;", "import clock; import say: func();"], "import say"],
    ["the world loses an export", ["export memories;", ""], "export sample:memory/memories@1.0.0: gone"],
    ["the world is renamed", ["world sample", "world other"], "world sample: gone"],
    ["a second version repeats a function's name", secondVersion("store"), "store()"],
  ],
  compatible: [
    ["a new exported interface", exporting("interface upkeep { health: func(); }", "upkeep"), "upkeep@1.0.0"],
    ["a second version beside the first", secondVersion("store-many"), "memories@2.0.0"],
    ["a new world", ["world sample", "world files { export storage; } world sample"], "world files"],
    ["the world loses an import", ["import clock;", ""], "import sample:memory/clock"],
  ],
  unnoticed: [
    ["comments", ["What to keep", "record other {", "text: string,", "text: /* verbatim */ string, // whole"]],
    ["layout", ["{ current, expired }", "{\n  current,\n  expired,\n}", "result<id, status>", "result<id,status>"]],
    ["the order of declarations", ["type id = string;", "", "expired }", "expired } type id = string;"]],
    ["a use in two", ["use types.{id, status};", "use types.{status}; use types.{id};"]],
    ["a package in another folder than deps/", ["multiply", "divide"]],
    ["a note of when it came", ["  store:", "  @since(version = 1.0.0)\n  store:"]],
  ],
});
