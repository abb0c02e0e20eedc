// Describes the JSON API from what `describe` gives.
import { fields } from "../schema.js";

const present = (label, names) => Object.fromEntries(names.map((name) => [`${label} ${name}`, true]));

function describeOperation({ set, effect, served, tool, resource, arguments: taken, unlisted, instants, result }, document) {
  // A caller with `listed_only` is refused the other arguments, and the operations that have no tool.
  const listed = tool ? Object.keys(taken.properties).filter((name) => !unlisted.includes(name)) : [];
  return {
    has: {
      set,
      effect,
      ...(served && { served }),
      ...(tool && { tool }),
      ...(resource && { resource }),
      ...present("listed", listed),
      ...present("instant", instants),
    },
    takes: fields("arguments", taken, { document }),
    ...(result && { gives: fields("result", result, { document }) }),
  };
}

export function describeOperations(document) {
  const { operations } = document;
  const shared = Object.keys(operations[0]).filter((name) => operations.every((operation) => name in operation));
  return {
    describe: { has: { ...present("field", Object.keys(document)), ...present("operation's field", shared) } },
    ...Object.fromEntries(operations.map((operation) => [`operation ${operation.name}`, describeOperation(operation, document)])),
  };
}
