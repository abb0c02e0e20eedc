use memorandum_formats::{Content, Format, Output, Row, Source, Writer};
use serde_json::{Value, json};

fn read(bytes: impl AsRef<[u8]>) -> (Format, Vec<Row>) {
    let source = Source::of_stream(bytes.as_ref(), None).unwrap();
    let mut rows = Vec::new();
    let mut each = |row: Row| -> anyhow::Result<()> {
        rows.push(row);
        Ok(())
    };
    source.read(&mut each).unwrap();
    (source.format(), rows)
}

fn lines(bytes: impl AsRef<[u8]>) -> Vec<String> {
    let line = |row: Row| match row.content {
        Content::Line(json) => json,
        other => panic!("line {}: {other:?}", row.line),
    };
    read(bytes).1.into_iter().map(line).collect()
}

fn exported(output: Output, namespace: Option<&str>, line: &str) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut writer = Writer::new(output, &mut bytes).unwrap();
    writer.line(namespace, line).unwrap();
    writer.finish().unwrap();
    bytes
}

#[test]
fn the_content_tells_the_format() {
    for (content, format) in [
        (r#"{"Text":"a"}"#, Format::Native),
        ("[\n {\n  \"text\": \"a\"\n }\n]", Format::Native),
        ("{\n \"text\": \"a\"\n}\n", Format::Native),
        (r#"{"type":"entity","name":"A","observations":["b"]}"#, Format::ServerMemory),
        (r#"{"results":[{"id":"1","memory":"a"}]}"#, Format::Mem0),
        (r#"{"n":1,"memories":[{"content":"a","created_at":1.7e9}]}"#, Format::McpMemoryService),
        ("key;value\na;b", Format::Csv),
        ("# A\n- b", Format::Markdown),
        ("[a] b", Format::Text),
    ] {
        assert_eq!((read(content).0, lines(content).len()), (format, 1), "{content}");
    }
}

#[test]
fn a_sheet_reads_the_same_however_it_was_saved() {
    let clean = "text,event_at,due_by\n\"Café,\nnoir\",2024-03-15,Ann\n";
    let saved = "\u{feff}sep=;\r\nMy facts;;\r\n\r\nDue By; Event At ;TEXT\r\n;;\r\n\
                 Ann;15.03.2024;\"Café,\r\nnoir\"";
    let utf16: Vec<u8> = saved.encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(lines(clean).len(), 1);
    assert_eq!(lines(saved), lines(clean));
    assert_eq!(lines(utf16), lines(clean));
}

#[test]
fn a_bad_row_is_refused_with_its_line() {
    let rows = read(b"text,event_at\r\n\r\ncaf\xe9,\r\na,01/02/2024\r\nb,\r\n\"c\r\nd,\r\n").1;
    let refused = |row: &Row| (row.line, matches!(row.content, Content::Refused(_)));
    let verdicts: Vec<_> = rows.iter().map(refused).collect();
    assert_eq!(verdicts, [(3, true), (4, true), (5, false), (6, true)]);
}

#[test]
fn headings_and_labels_lead_a_fact() {
    let notes = "# Ann\n\nAllergies:\n\n- nuts\n\n# Bo\n\nLikes\njazz.\n";
    assert_eq!(
        lines(notes),
        [r#"{"text":"Ann > Allergies: nuts"}"#, r#"{"text":"Bo: Likes jazz."}"#]
    );
}

#[test]
fn every_export_imports_back() {
    let memory = json!({
        "text": "=1+1 *a* <b>\n\n- c\n1. d_e &amp;",
        "tags": ["x,y", "z"],
        "metadata": {"n": 1},
        "status": "superseded",
    });
    for output in [Output::Jsonl, Output::Markdown, Output::Csv] {
        let bytes = exported(output, Some("ann"), &memory.to_string());
        assert_eq!(read(&bytes).1[0].owner.as_deref(), Some("ann"), "{output:?}");
        assert_eq!(serde_json::from_str::<Value>(&lines(&bytes)[0]).unwrap(), memory, "{output:?}");
    }
}

#[test]
fn a_dump_may_hold_more_beside_its_list_than_in_a_row() {
    let dump = json!({"results": [{"memory": "a"}], "relations": "x".repeat(5 << 20)}).to_string();
    assert_eq!(lines(dump), [r#"{"text":"a"}"#]);
}

#[test]
fn an_export_with_a_nul_is_still_text() {
    let line = |text: &str| json!({"text": text}).to_string();
    for (output, text) in
        [(Output::Jsonl, "a\0b"), (Output::Csv, "a\0b"), (Output::Markdown, "a\u{fffd}b")]
    {
        assert_eq!(lines(exported(output, None, &line("a\0b"))), [line(text)], "{output:?}");
    }
}
