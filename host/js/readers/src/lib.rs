//! The command line's importers, as a core module with one export and no imports, which the page loads.
#![cfg(target_family = "wasm")]

use anyhow::{Result, ensure};
use memorandum_formats::{Content, Source};
use serde_json::json;

#[allow(unsafe_code, clippy::undocumented_unsafe_blocks)]
mod glue {
    wit_bindgen::generate!({ inline: "
        package memorandum:readers;

        world readers {
            /// Gives JSON: `format`, `rows` and `warnings`, or else `error`. A row has its `line` and
            /// `owner`, and either the `json` to import or why it is `skipped` or `refused`.
            export read: func(name: string, content: list<u8>) -> string;
        }
    " });

    use super::Readers;
    export!(Readers);
}

struct Readers;

impl glue::Guest for Readers {
    fn read(name: String, content: Vec<u8>) -> String {
        read(&name, content)
            .unwrap_or_else(|error| json!({"error": format!("{error:#}")}).to_string())
    }
}

fn read(name: &str, content: Vec<u8>) -> Result<String> {
    let source = Source::of_upload(name, content)?;
    // Only the command line can tell from a conversation's folder which project it belongs to.
    ensure!(
        !source.format().is_transcript(),
        "it holds conversations, which only `memorandum import` reads"
    );
    // Serialise each row at once, since text takes a fraction of the memory of a `Value`.
    let mut rows = Vec::new();
    let warnings = source.read(&mut |row| {
        let (fate, text) = match row.content {
            Content::Line(json) => ("json", json),
            Content::Skipped(reason) => ("skipped", reason),
            Content::Refused(reason) => ("refused", reason),
        };
        rows.push(json!({"line": row.line, "owner": row.owner, fate: text}).to_string());
        Ok(())
    })?;
    let (format, rows, warnings) = (json!(source.format()), rows.join(","), json!(warnings));
    Ok(format!(r#"{{"format":{format},"rows":[{rows}],"warnings":{warnings}}}"#))
}
