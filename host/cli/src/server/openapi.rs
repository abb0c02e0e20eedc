//! The OpenAPI document of `/v1`, made from the tools' own tables.

use serde_json::{Value, json};

use super::rest::JSON_LINES;
use crate::tools::{Parameter, native};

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
    let (lines, object) = (json!({"type": "string"}), json!({"type": "object"}));
    let mut paths = json!({});
    for (name, tool) in native::operations() {
        let result = tool.output.map_or(object.clone(), |schema| schema());
        let request = Some((JSON, Parameter::schema(tool.parameters, true)));
        paths[format!("/v1/{name}")] =
            json!({"post": operation(name, tool.description, request, (JSON, result))});
    }
    let import = "Import up to 4 MiB of JSON Lines. Replies with counts, and a note for each line that was skipped or refused.";
    paths["/v1/import"] = json!({"post": operation("import", import, Some((JSON_LINES, lines.clone())), (JSON, object))});
    paths["/v1/export"] = json!({"get": operation("export", "Every memory, with its history.", None, (JSON_LINES, lines.clone()))});

    let error = json!({"type": "object", "properties": {"error": lines, "message": lines}, "required": ["error", "message"]});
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
