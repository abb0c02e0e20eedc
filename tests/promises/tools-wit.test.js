// How changes to the tools' world are judged. It exports bare functions, and imports from the main package.
import { join } from "node:path";

import { describeDependent } from "./surfaces/wit.js";
import { edited, folderOf, judge } from "./table.js";

const SAMPLE = {
  "tools.wit": `package sample:tools@1.0.0;
    world tools {
      import sample:memory/api@1.0.0;
      /// Remember one fact.
      export memory-store: func(text: string, key: string) -> result<string, string>;
      export memory-get: func(id: string) -> result<string, string>;
    }`,
  "wit/api.wit": "package sample:memory@1.0.0; interface api { call: func(); } interface log { say: func(); }",
  "wit/deps/README.md": "It depends on nothing.",
};

function describe(replacements, t) {
  const folder = folderOf(t, edited(SAMPLE, replacements));
  return describeDependent(join(folder, "tools.wit"), join(folder, "wit"));
}

judge(describe, {
  breaking: [
    ["a tool is renamed", ["memory-get", "memory-read"], "export memory-get"],
    ["a tool gains a parameter", ["id: string", "id: string, around: string"], "export memory-get"],
    ["a parameter is renamed", ["key:", "name:"], "export memory-store"],
    ["parameters change places", ["text: string, key: string", "key: string, text: string"], "export memory-store"],
    ["a result changes its type", ["result<string, string>", "string"], "export memory-store"],
    ["the world gains an import", ["import", "import sample:memory/log@1.0.0; import"], "import sample:memory/log"],
    ["the world is renamed", ["world tools", "world other"], "world tools: gone"],
  ],
  compatible: [["a new tool", ["export memory-get", "export memory-pin: func(id: string); export memory-get"], "memory-pin"]],
  unnoticed: [
    ["a tool's description", ["one fact", "a fact"]],
    ["the main package, which has its own snapshot", ["say:", "tell:"]],
  ],
});
