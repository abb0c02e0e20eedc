// How changes to tools are judged, and with them changes to any JSON Schema.
import assert from "node:assert/strict";
import { test } from "node:test";

import { fields } from "./schema.js";
import { describeTools } from "./surfaces/mcp.js";
import { changed, judge } from "./table.js";

const text = () => ({ type: "string" });
const object = (properties, required = []) => ({ type: "object", properties, required });

const SAMPLE = {
  tools: [
    {
      name: "recall",
      annotations: { readOnlyHint: true },
      inputSchema: object(
        {
          query: text(),
          limit: { type: "integer", default: 5, maximum: 100 },
          weight: { type: "number" },
          mode: { type: "string", enum: ["fast", "thorough"] },
          tags: { type: "array", items: text() },
          anything: { type: "array" },
        },
        ["query"],
      ),
      outputSchema: object(
        {
          results: { type: "array", items: object({ id: text(), score: { type: "number" } }, ["id"]) },
          status: { type: "string", enum: ["ok", "degraded"] },
          counts: { ...object({ current: { type: "integer" } }), additionalProperties: false },
        },
        ["results"],
      ),
    },
  ],
  resources: [{ uri: "sample://overview", mimeType: "application/json" }],
};

const tool = (change) => (sample) => change(sample.tools[0]);
const input = (change) => tool(({ inputSchema }) => change(inputSchema.properties, inputSchema));
const output = (change) => tool(({ outputSchema }) => change(outputSchema.properties, outputSchema));

judge((change) => describeTools("set", changed(SAMPLE, change)), {
  breaking: [
    ["a tool goes", ({ tools }) => tools.pop(), "tool recall: gone"],
    ["a tool starts to write", tool((it) => (it.annotations.readOnlyHint = false)), "readOnlyHint"],
    ["a resource goes", ({ resources }) => resources.pop(), "sample://overview: gone"],
    ["a resource changes its type", ({ resources }) => (resources[0].mimeType = "text/plain"), "mimeType"],
    ["an argument goes", input((it) => delete it.mode), "arguments.mode: gone"],
    ["an argument becomes required", input((_, it) => it.required.push("limit")), "arguments.limit"],
    ["a new argument is required", input((_, it) => it.required.push("scope")), "arguments.scope"],
    ["an argument changes its type", input((it) => (it.query.type = "array")), "arguments.query"],
    ["a number must be whole", input((it) => (it.weight.type = "integer")), "arguments.weight"],
    ["a list's items change their type", input((it) => (it.tags.items.type = "integer")), "arguments.tags[]"],
    ["a list's items get a type", input((it) => (it.anything.items = text())), "arguments.anything[]"],
    ["a choice goes", input((it) => it.mode.enum.pop()), "arguments.mode"],
    ["free text becomes a choice", input((it) => (it.query.enum = ["a"])), "arguments.query"],
    ["a maximum falls", input((it) => (it.limit.maximum = 50)), "arguments.limit"],
    ["a minimum appears", input((it) => (it.limit.minimum = 1)), "arguments.limit"],
    ["a pattern appears", input((it) => (it.query.pattern = "^a")), "arguments.query"],
    ["other arguments are forbidden", input((_, it) => (it.additionalProperties = false)), "takes arguments:"],
    ["a default changes", input((it) => (it.limit.default = 10)), "arguments.limit"],
    ["a default goes", input((it) => delete it.limit.default), "arguments.limit"],
    ["the result's schema goes", tool((it) => delete it.outputSchema), "gives result: gone"],
    ["an optional result field goes", output((it) => delete it.results.items.properties.score), "results[].score: gone"],
    ["a result field is no longer required", output((it) => it.results.items.required.pop()), "results[].id"],
    ["a result field may be null", output((it) => (it.status.type = ["string", "null"])), "result.status"],
    ["a result has a new case", output((it) => it.status.enum.push("down")), "result.status"],
    ["a closed result has a new field", output((it) => (it.counts.properties.expired = text())), "counts.expired"],
  ],
  compatible: [
    ["a new tool", ({ tools }) => tools.push({ name: "get", inputSchema: object({ id: text() }, ["id"]) }), "tool get"],
    ["a new resource", ({ resources }) => resources.push({ uri: "sample://tags" }), "sample://tags"],
    ["a new optional argument", input((it) => (it.scope = text())), "arguments.scope"],
    ["a new optional list", input((it) => (it.ids = { type: "array", items: text() })), "arguments.ids[]"],
    ["a required field in a new optional argument", input((it) => (it.near = object({ id: text() }, ["id"]))), "near.id"],
    ["an argument becomes optional", input((_, it) => it.required.pop()), "arguments.query"],
    ["an argument takes another type too", input((it) => (it.query.type = ["string", "array"])), "arguments.query"],
    ["a whole number may be any", input((it) => (it.limit.type = "number")), "arguments.limit"],
    ["a new choice", input((it) => it.mode.enum.push("exact")), "arguments.mode"],
    ["a maximum rises", input((it) => (it.limit.maximum = 200)), "arguments.limit"],
    ["a default is stated", input((it) => (it.mode.default = "fast")), "arguments.mode"],
    ["a new result field", output((it) => (it.cursor = text())), "result.cursor"],
    ["a result field is always there", output((_, it) => it.required.push("status")), "result.status"],
    ["a result has fewer cases", output((it) => it.status.enum.pop()), "result.status"],
  ],
  unnoticed: [
    ["a description", input((it) => (it.query.description = "A question"))],
    ["the order of choices", input((it) => it.mode.enum.reverse())],
  ],
});

test("a keyword that cannot be compared is an error", () => {
  assert.throws(() => fields("arguments", object({ id: { oneOf: [text()] } })), /arguments\.id: .*"oneOf"/);
});
