// Describes the routes of an OpenAPI document.
import { fields, resolved } from "../schema.js";

const METHODS = ["get", "put", "post", "delete", "options", "head", "patch", "trace"];

/** The alternatives that a caller can choose from, unless it can do without. */
function credentials(alternatives = [], document) {
  const choices = alternatives.map((alternative) =>
    Object.entries(alternative).map(([id, scopes]) => {
      const { type, scheme, in: place, name } = document.components.securitySchemes[id];
      return [type, scheme, place, name, ...scopes].filter(Boolean).join(" ");
    }),
  );
  const isOpen = choices.length === 0 || choices.some((choice) => choice.length === 0);
  return isOpen ? {} : { required: true, values: choices.map((choice) => choice.join(" and ")).sort() };
}

function describeOperation(operation, sharedParameters, document) {
  const parameter = (path, { schema = {}, required }) => fields(path, schema, { required, document });
  const bodies = (label, { content = {} }) =>
    Object.entries(content).map(([media, { schema = {} }]) =>
      fields(`${label} ${media.replace("application/", "")}`, schema, { document }),
    );

  const request = resolved(operation.requestBody ?? {}, document);
  const parameters = [...sharedParameters, ...(operation.parameters ?? [])].map((one) => resolved(one, document));
  const responses = Object.entries(operation.responses).flatMap(([status, given]) => {
    const response = resolved(given, document);
    const headers = Object.entries(response.headers ?? {});
    return [
      ...(response.content ? bodies(status, response) : [{ [status]: {} }]),
      ...headers.map(([name, header]) => parameter(`${status} header ${name}`, resolved(header, document))),
    ];
  });
  return {
    has: operation.operationId ? { operationId: operation.operationId } : {},
    takes: Object.assign(
      {
        credentials: credentials(operation.security ?? document.security, document),
        body: request.required ? { required: true } : {},
      },
      ...parameters.map((one) => parameter(`${one.in} ${one.name}`, one)),
      ...bodies("body", request),
    ),
    gives: Object.assign({}, ...responses),
  };
}

export function describeRoutes(document) {
  return Object.fromEntries(
    Object.entries(document.paths).flatMap(([path, item]) =>
      METHODS.filter((method) => item[method]).map((method) => [
        `${method.toUpperCase()} ${path}`,
        describeOperation(item[method], item.parameters ?? [], document),
      ]),
    ),
  );
}
