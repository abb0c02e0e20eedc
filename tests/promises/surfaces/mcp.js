// Describes a tool set from its `tools/list` and `resources/list`.
import { fields } from "../schema.js";

export function describeTools(set, { tools, resources }) {
  return Object.fromEntries([
    ...tools.map(({ name, inputSchema, outputSchema, annotations }) => [
      `${set} tool ${name}`,
      {
        // Clients run such a tool without asking, and a read-only token may call it.
        ...(annotations?.readOnlyHint && { has: { readOnlyHint: true } }),
        takes: fields("arguments", inputSchema),
        ...(outputSchema && { gives: fields("result", outputSchema) }),
      },
    ]),
    ...resources.map(({ uri, mimeType }) => [`${set} resource ${uri}`, { has: mimeType ? { mimeType } : {} }]),
  ]);
}
