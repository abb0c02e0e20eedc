//! `capture`: importing a client's transcripts as its conversations go on.
//!
//! The hook only notes which transcript has grown. A process that it leaves behind does the reading.

mod switch;
mod transcripts;
mod watched;

use std::io;

use anyhow::Result;
pub use watched::Watched;

use crate::flags::duration;
use crate::hook::event::Event;
use crate::settings::Settings;
use crate::{background, hook};

#[derive(clap::Args)]
pub struct Capture {
    /// Without it, says whether capture is on for this project
    #[arg(value_parser = ["on", "off"], conflicts_with = "hook")]
    state: Option<String>,
    /// Erase each turn this long after it was said, such as 90d
    #[arg(long, value_parser = duration, value_name = "DURATION")]
    #[arg(requires = "hook", conflicts_with = "state")]
    ttl: Option<u64>,
    /// Read a client's hook event from standard input, and capture its transcript in the background
    #[arg(long)]
    hook: bool,
}

impl Capture {
    pub fn run(self, settings: &Settings) -> Result<()> {
        if !self.hook {
            return switch::run(settings, self.state.as_deref());
        }
        hook::harmlessly(|| {
            let event = Event::read(io::stdin().lock())?;
            if let Some(transcript) = event.transcript_path.as_deref().filter(|it| it.is_absolute())
            {
                let scope = settings.scope.clone();
                Watched::of(settings)?.add(transcript, event.folder(), scope, self.ttl)?;
                background::start();
            }
            Ok(())
        });
        Ok(())
    }

    /// The background process's part of the work.
    pub fn catch_up(self, settings: &Settings) -> Result<()> {
        if self.hook { transcripts::catch_up(settings, &Watched::of(settings)?) } else { Ok(()) }
    }
}
