// A JSON Schema as a flat table of fields, by paths such as `result.results[].id`.

const PROSE = ["title", "description", "examples", "example", "deprecated", "$comment", "$schema", "$defs"];
const STRUCTURE = ["type", "enum", "const", "properties", "required", "items", "additionalProperties"];
const COPIED = [
  ...["default", "pattern", "format", "uniqueItems"],
  ...["minimum", "exclusiveMinimum", "minLength", "minItems"],
  ...["maximum", "exclusiveMaximum", "maxLength", "maxItems"],
];

/** Follows a `$ref` within the document. */
export function resolved({ $ref, ...rest }, document) {
  if ($ref === undefined) return rest;
  const target = $ref.split("/").slice(1).reduce((node, step) => node?.[step], document);
  if (!$ref.startsWith("#/") || !target) throw new Error(`${$ref} is not in the document`);
  return { ...resolved(target, document), ...rest };
}

/** As one schema, without `$ref` or `allOf`. Of a keyword or property that two members give, the last counts. */
function merged(schema, document) {
  const { allOf = [], ...own } = resolved(schema, document);
  return [...allOf.map((member) => merged(member, document)), own].reduce((all, member) => ({
    ...all,
    ...member,
    properties: { ...all.properties, ...member.properties },
    required: [...(all.required ?? []), ...(member.required ?? [])],
  }));
}

/** An unknown keyword is an error, as a change to it would otherwise go unnoticed. */
export function fields(path, given, { required = false, document = given } = {}) {
  const schema = merged(given, document);
  const unknown = Object.keys(schema).find((keyword) => ![PROSE, STRUCTURE, COPIED].flat().includes(keyword));
  if (unknown) throw new Error(`${path}: tests/promises/schema.js cannot yet compare "${unknown}"`);

  const { type, properties = {}, items, additionalProperties } = schema;
  const values = "const" in schema ? [schema.const] : schema.enum;
  const field = {
    ...(type && { type: [type].flat().sort().join("|") }),
    ...(required && { required }),
    ...(values && { values: values.toSorted() }),
    ...(additionalProperties === false && { closed: true }),
    ...Object.fromEntries(COPIED.filter((keyword) => keyword in schema).map((keyword) => [keyword, schema[keyword]])),
  };
  const members = new Set([...Object.keys(properties), ...(schema.required ?? [])]);
  return Object.assign(
    { [path]: field },
    ...[...members].map((name) =>
      fields(`${path}.${name}`, properties[name] ?? {}, { required: schema.required?.includes(name), document }),
    ),
    items && fields(`${path}[]`, items, { document }),
    typeof additionalProperties === "object" && fields(`${path}.*`, additionalProperties, { document }),
  );
}
