// How changes to routes are judged. mcp.test.js has the rules of JSON Schema.
import { describeRoutes } from "./surfaces/openapi.js";
import { changed, judge } from "./table.js";

const text = () => ({ type: "string" });
const json = (schema) => ({ content: { "application/json": { schema } } });

const SAMPLE = {
  info: { version: "1.0.0" },
  security: [{ bearer: [] }],
  paths: {
    "/v1/store": {
      post: {
        operationId: "store",
        parameters: [{ in: "query", name: "dry_run", schema: { type: "boolean" } }],
        requestBody: json({ type: "object", properties: { text: text(), key: text() } }),
        responses: {
          200: json({ allOf: [{ $ref: "#/components/schemas/Memory" }, { properties: { score: { type: "number" } } }] }),
          default: { $ref: "#/components/responses/Error" },
        },
      },
    },
    "/healthz": { get: { security: [], responses: { 200: { headers: { Age: { schema: text() } } } } } },
  },
  components: {
    securitySchemes: { bearer: { type: "http", scheme: "bearer" }, key: { type: "apiKey", in: "header", name: "Key" } },
    schemas: { Memory: { type: "object", properties: { id: text() }, required: ["id"] } },
    responses: { Error: json({ type: "object", properties: { error: text() } }) },
  },
};

const store = (change) => (sample) => change(sample.paths["/v1/store"].post);
const health = (change) => (sample) => change(sample.paths["/healthz"].get);
const body = (holder) => holder.content["application/json"].schema;
const header = (required) => ({ in: "header", name: "Scope", required, schema: text() });

judge((change) => describeRoutes(changed(SAMPLE, change)), {
  breaking: [
    ["a route goes", ({ paths }) => delete paths["/healthz"], "GET /healthz: gone"],
    ["a method changes", ({ paths }) => (paths["/healthz"] = { post: paths["/healthz"].get }), "GET /healthz: gone"],
    ["an operation is renamed", store((it) => (it.operationId = "add")), "operationId"],
    ["a parameter goes", store((it) => it.parameters.pop()), "query dry_run: gone"],
    ["a parameter moves", store((it) => (it.parameters[0].in = "header")), "query dry_run: gone"],
    ["a parameter becomes required", store((it) => (it.parameters[0].required = true)), "query dry_run"],
    ["a new parameter is required", store((it) => it.parameters.push(header(true))), "header Scope"],
    ["a path's parameter is required", ({ paths }) => (paths["/healthz"].parameters = [header(true)]), "header Scope"],
    ["the body becomes required", store((it) => (it.requestBody.required = true)), "takes body:"],
    ["a body's type goes", store((it) => (it.requestBody.content = { "text/plain": {} })), "body json: gone"],
    ["a body's field goes", store((it) => delete body(it.requestBody).properties.key), "body json.key: gone"],
    ["a body's field becomes required", store((it) => (body(it.requestBody).required = ["key"])), "body json.key"],
    ["a status changes", health((it) => (it.responses = { 204: {} })), "200: gone"],
    ["a response's header goes", health((it) => delete it.responses[200].headers), "200 header Age: gone"],
    ["a shared schema's field is no longer required", (it) => it.components.schemas.Memory.required.pop(), "200 json.id"],
    ["a shared response loses a field", (it) => delete body(it.components.responses.Error).properties.error, "json.error"],
    ["an open route needs a token", health((it) => delete it.security), "credentials"],
    ["the credentials change", (it) => (it.security = [{ key: [] }]), "credentials"],
    ["a second credential is needed", (it) => (it.security[0].key = []), "credentials"],
  ],
  compatible: [
    ["a new route", ({ paths }) => (paths["/v1/add"] = paths["/v1/store"]), "POST /v1/add"],
    ["a new method", ({ paths }) => (paths["/healthz"].head = paths["/healthz"].get), "HEAD /healthz"],
    ["a new optional parameter", store((it) => it.parameters.push(header(false))), "header Scope"],
    ["another type of body", store((it) => (it.requestBody.content["text/plain"] = {})), "body text/plain"],
    ["a new optional field in the body", store((it) => (body(it.requestBody).properties.scope = text())), "json.scope"],
    ["a new status", health((it) => (it.responses[503] = {})), "503"],
    ["a new field in a shared schema", (it) => (it.components.schemas.Memory.properties.key = text()), "200 json.key"],
    ["other credentials will do too", (it) => it.security.push({ key: [] }), "credentials"],
    ["a route needs no token", store((it) => (it.security = [])), "credentials"],
  ],
  unnoticed: [
    ["the version", ({ info }) => (info.version = "1.1.0")],
    ["a reference is written out", (it) => (it.paths["/v1/store"].post.responses.default = it.components.responses.Error)],
  ],
});
