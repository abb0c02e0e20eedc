//! The targets share the in-memory host of the engine's tests, where their finds are kept too.

#[path = "../../../guest/engine/tests/engine/world/mod.rs"]
pub mod world;

use memorandum_formats::{Content, Source};

/// The rows that a file gives the engine.
pub fn lines(source: &Source) -> Vec<String> {
    let mut lines = Vec::new();
    // A refusal of the whole file is as good an answer as any.
    let _ = source.read(&mut |row| {
        if let Content::Line(line) = row.content {
            lines.push(line);
        }
        Ok(())
    });
    lines
}
