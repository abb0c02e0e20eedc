//! Importing what is new in the watched transcripts.

use std::collections::VecDeque;
use std::time::Duration;

use anyhow::{Result, ensure};
use indicatif::ProgressBar;
use memorandum_formats::{Content, Source};
use memorandum_runtime::{Runtime, Store};
use serde::Deserialize;

use super::watched::{Transcript, Watched};
use crate::import::{Mode, Origin, Pipeline, Projects};
use crate::settings::Settings;

/// The pause before each reading. A client may write its reply only after it has run the hook.
const SETTLING: [Duration; 2] = [Duration::ZERO, Duration::from_millis(500)];
/// This many earlier turns are sent again with the new ones, so that a secret in them is recognised
/// if a new turn repeats it.
const EARLIER_TURNS: usize = 50;

#[derive(Deserialize)]
struct Turn {
    id: String,
}

/// A transcript that cannot be read now is tried again the next time.
pub fn catch_up(settings: &Settings, watched: &Watched) -> Result<()> {
    ensure!(settings.setup().is_done(), "run `memorandum setup` first");
    for pause in SETTLING {
        std::thread::sleep(pause);
        let _lock = watched.lock()?;
        for (transcript, stamp) in watched.changed()? {
            let settings = Settings { scope: transcript.scope.clone(), ..settings.clone() };
            match capture(
                &settings,
                &settings.runtime()?,
                &settings.open_store()?,
                watched,
                &transcript,
            ) {
                Ok(ids) => transcript.note_done(&ids, &stamp)?,
                Err(error) => tracing::warn!("a transcript has to wait: {error}"),
            }
        }
    }
    Ok(())
}

/// Imports the new turns and returns their ids. Turns said while capture is off are skipped for
/// good.
fn capture(
    settings: &Settings,
    runtime: &Runtime,
    store: &Store,
    watched: &Watched,
    transcript: &Transcript,
) -> Result<Vec<String>> {
    let source = Source::open(&transcript.path, None)?;
    let (mut done, mut earlier) = (transcript.done(), VecDeque::new());
    let (mut ids, mut spared) = (Vec::new(), Vec::new());
    done.extend(watched.spared());
    if !source.format().is_transcript() {
        return Ok(ids);
    }
    let mut projects = Projects::new(settings, store, transcript.ttl)?;
    Pipeline::run(runtime, store, &None, Mode::Queue, &ProgressBar::hidden(), |pipeline| {
        let read = source.read(&mut |row| {
            let Content::Line(line) = row.content else { return Ok(()) };
            let Turn { id } = serde_json::from_str(&line)?;
            if done.contains(&id) {
                earlier.push_back(line);
                earlier.drain(..earlier.len().saturating_sub(EARLIER_TURNS));
                return Ok(());
            }
            let folder = row.folder.as_deref().or(transcript.folder.as_deref());
            let turn = projects.place(&line, folder);
            spared.extend(matches!(turn, Content::Skipped(_)).then(|| id.clone()));
            ids.push(id);
            let origin = Origin { file: None, line: row.line };
            let mut lines = earlier.drain(..).map(|line| Projects::as_past(&line)).chain([turn]);
            lines.try_for_each(|content| pipeline.add(&settings.namespace, origin.clone(), content))
        });
        read.map(drop)
    })?;
    watched.note_spared(&spared)?;
    Ok(ids)
}
