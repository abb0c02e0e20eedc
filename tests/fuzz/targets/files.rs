//! Any file, read as any format, gives the same rows twice. What the engine takes of them can be
//! exported in each format and imported to an equal store.
#![no_main]

use memorandum_formats::{Format, Output, Source, Writer};
use memorandum_fuzz::lines;
use memorandum_fuzz::world::{Client, start};
use serde_json::Value;

const FORMATS: [Format; 8] = {
    use Format::*;
    [Native, ServerMemory, Mem0, McpMemoryService, Csv, Markdown, Text, Json]
};

fn imported(source: &Source) -> Client {
    let (mut client, rows) = (start().1, lines(source));
    assert_eq!(rows, lines(source));
    rows.chunks(1000).for_each(|batch| drop(client.import(batch)));
    client
}

/// Sheets and Markdown do not keep the space around a text, nor how its lines end, and
/// Markdown has no way to write a NUL.
fn facts(client: &mut Client) -> Vec<(Value, Vec<String>)> {
    let words = |text: &Value| {
        text.as_str()
            .unwrap()
            .replace('\0', "\u{fffd}")
            .split_whitespace()
            .map(Into::into)
            .collect()
    };
    client.all().iter().map(|memory| (memory["id"].clone(), words(&memory["text"]))).collect()
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some((&choice, file)) = bytes.split_last() else { return };
    // A file that ends in a line break has its format told from its content.
    let format = FORMATS.get(usize::from(choice)).copied();
    let Ok(source) = Source::of_stream(file, format) else { return };
    let mut original = imported(&source);
    let export = original.export();
    for output in [Output::Jsonl, Output::Csv, Output::Markdown] {
        let mut saved = Vec::new();
        let mut writer = Writer::new(output, &mut saved).unwrap();
        export.iter().for_each(|line| writer.line(None, line).unwrap());
        writer.finish().unwrap();
        let mut copy = imported(&Source::of_stream(&saved[..], None).unwrap());
        assert_eq!(facts(&mut copy), facts(&mut original), "{output:?}");
        assert!(!matches!(output, Output::Jsonl) || copy.export() == export);
    }
});
