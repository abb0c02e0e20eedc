//! Any file, read as any assistant's transcript, gives the same turns twice. Capturing them a
//! second time stores nothing more.
#![no_main]

use memorandum_formats::Format::{Chatgpt, Claude, ClaudeCode, Codex, GeminiCli};
use memorandum_formats::Source;
use memorandum_fuzz::lines;
use memorandum_fuzz::world::start;

libfuzzer_sys::fuzz_target!(|file: &[u8]| {
    let told = Source::of_stream(file, None).ok().filter(|it| it.format().is_transcript());
    let named = [ClaudeCode, Codex, GeminiCli, Chatgpt, Claude]
        .map(|format| Source::of_stream(file, Some(format)).ok());
    for source in named.iter().flatten() {
        assert_eq!(lines(source), lines(source));
    }
    let Some(turns) = told.as_ref().map(lines) else { return };
    let (_, mut client) = start();
    let [once, twice] = [(); 2].map(|()| {
        turns.chunks(1000).for_each(|batch| drop(client.import(batch)));
        client.export()
    });
    assert_eq!(once, twice);
});
