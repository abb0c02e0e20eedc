//! The OpenAPI document of `/v1`, made from the component's own schemas.

use serde_json::{Value, json};

use super::rest::{IMPORT, JSON_LINES};
use crate::api::ToolSet;
use crate::import::Tally;

const JSON: &str = "application/json";

fn operation(
    name: &str,
    description: &str,
    request: Option<(&str, Value)>,
    (media, result): (&str, Value),
) -> Value {
    let mut operation = json!({
        "operationId": name,
        "description": description,
        "responses": {
            "200": {"description": "Done", "content": {media: {"schema": result}}},
            "default": {"$ref": "#/components/responses/Error"},
        },
    });
    if let Some((media, schema)) = request {
        operation["requestBody"] = json!({"content": {media: {"schema": schema}}});
    }
    operation
}

pub fn document() -> Value {
    let lines = json!({"type": "string"});
    let mut paths = json!({});
    for native in ToolSet::Native.operations() {
        let (request, result) =
            (Some((JSON, native.arguments.clone())), (JSON, json!(native.result())));
        paths[format!("/v1/{}", native.name)] =
            json!({"post": operation(&native.name, &native.description, request, result)});
    }
    let about = "Import up to 4 MiB of JSON Lines. Replies with counts, and a note for each line \
                 that was skipped or refused.";
    let mut import =
        operation("import", about, Some((JSON_LINES, lines.clone())), (JSON, Tally::schema()));
    import["parameters"] = json!([{"name": "dry_run", "in": "query", "schema": {"type": "boolean"}}, {"name": "scope", "in": "query", "schema": {"type": "string"}}]);
    paths[IMPORT] = json!({"post": import});
    let export = operation("export", "Every memory, with its history.", None, (JSON_LINES, lines));
    paths["/v1/export"] = json!({"get": export});

    let error = json!({
        "type": "object",
        "properties": {"error": {"type": "string"}, "message": {"type": "string"}},
        "required": ["error", "message"],
    });
    json!({
        "openapi": "3.1.0",
        "info": {"title": "Memorandum", "version": env!("CARGO_PKG_VERSION")},
        "security": [{"bearer": []}],
        "paths": paths,
        "components": {
            "securitySchemes": {"bearer": {"type": "http", "scheme": "bearer", "bearerFormat": "JWT"}},
            "responses": {"Error": {"description": "The message says what to do next", "content": {JSON: {"schema": error}}}},
        },
    })
}
