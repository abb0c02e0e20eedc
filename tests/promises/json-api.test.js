// How changes to the JSON API are judged.
import { describeOperations } from "./surfaces/json-api.js";
import { changed, judge } from "./table.js";

const object = (properties, required = []) => ({ type: "object", properties, required });
const TEXT = { type: "string" };
const COMMON = { set: "native", description: "Prose", resource: null, unlisted: [], instants: [] };

const SAMPLE = {
  version: "1.1.0",
  operations: [
    {
      ...COMMON,
      name: "recall",
      effect: "reads",
      served: true,
      tool: "memory_recall",
      arguments: object({ query: { ...TEXT }, as_of: { ...TEXT }, mode: { ...TEXT, enum: ["fast", "thorough"] } }, ["query"]),
      unlisted: ["mode"],
      instants: ["as_of"],
      result: object({ results: { type: "array", items: { $ref: "#/$defs/Memory" } } }, ["results"]),
    },
    { ...COMMON, name: "maintain", effect: "erases", served: false, tool: null, arguments: object({}), result: null },
  ],
  $defs: { Memory: object({ id: { ...TEXT }, status: { ...TEXT, enum: ["current", "expired"] } }, ["id"]) },
};

const inRecall = (change) => (document) => change(document.operations[0]);
const inArguments = (change) => inRecall((recall) => change(recall.arguments));
const inMemory = (change) => (document) => change(document.$defs.Memory);

judge((change) => describeOperations(changed(SAMPLE, change)), {
  breaking: [
    ["an operation goes", ({ operations }) => operations.pop(), "operation maintain: gone"],
    ["an argument goes", inArguments(({ properties }) => delete properties.mode), "arguments.mode: gone"],
    ["an argument becomes required", inArguments(({ required }) => required.push("mode")), "arguments.mode"],
    ["an argument takes less", inArguments(({ properties }) => properties.mode.enum.pop()), "arguments.mode"],
    ["an argument is hidden from models", inRecall(({ unlisted }) => unlisted.push("as_of")), "listed as_of: gone"],
    ["an argument is no longer a time", inRecall(({ instants }) => instants.pop()), "instant as_of: gone"],
    ["a reading operation starts to write", inRecall((recall) => (recall.effect = "adds")), "has effect"],
    ["an operation is no longer served", inRecall((recall) => (recall.served = false)), "served: gone"],
    ["a tool is renamed", inRecall((recall) => (recall.tool = "recall")), "has tool"],
    ["a result field goes", inMemory(({ properties }) => delete properties.status), "results[].status: gone"],
    ["a result field becomes optional", inMemory(({ required }) => required.pop()), "results[].id"],
    ["a result has a new case", inMemory(({ properties }) => properties.status.enum.push("lost")), "results[].status"],
    ["the description loses a field", (document) => delete document.version, "field version: gone"],
    ["an operation's description loses a field", inRecall((recall) => delete recall.resource), "field resource: gone"],
  ],
  compatible: [
    ["a new operation", ({ operations }) => operations.push({ ...operations[1], name: "compact" }), "operation compact"],
    ["a new optional argument", inArguments(({ properties }) => (properties.thread = TEXT)), "arguments.thread"],
    ["an argument is shown to models", inRecall(({ unlisted }) => unlisted.pop()), "listed mode"],
    ["an operation comes to be served", ({ operations }) => (operations[1].served = true), "served"],
    ["a new result field", inMemory(({ properties }) => (properties.text = TEXT)), "results[].text"],
  ],
  unnoticed: [
    ["the version", (document) => (document.version = "1.2.0")],
    ["prose", inRecall((recall) => (recall.description = recall.arguments.description = "Other prose"))],
    ["the order of operations", ({ operations }) => operations.reverse()],
  ],
});
