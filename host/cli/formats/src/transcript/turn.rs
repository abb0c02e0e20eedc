//! Something that was said, and the row that it becomes.

use std::collections::HashSet;
use std::path::PathBuf;

use anyhow::Result;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::scanner::OVERSIZE;
use crate::row::{Content, Each, Row};
use crate::warnings::{Warning, Warnings};
use crate::{date, lines};

const NAME_BYTES: usize = 4096;

#[derive(Clone, Copy, PartialEq)]
pub enum Speaker {
    User,
    Assistant,
}

pub struct Turn {
    pub line: u64,
    /// Unique among the client's turns, except that the turn's copy in a fork has the same key.
    pub key: Option<String>,
    pub speaker: Speaker,
    pub text: String,
    pub time: Option<String>,
}

/// A string that is there, and has a length that an id or a path can have.
pub fn name(value: &Value) -> Option<String> {
    let fits = |name: &&str| (1..=NAME_BYTES).contains(&name.len()) && *name != OVERSIZE;
    value.as_str().filter(fits).map(String::from)
}

/// Converts a date, or seconds since 1970, to RFC 3339.
pub fn time(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => date::instant(text).ok(),
        Value::Number(seconds) => date::instant(&seconds.to_string()).ok(),
        _ => None,
    }
}

/// Where a reader sends what it finds in one file.
pub struct Turns<'a> {
    pub conversation: Option<String>,
    pub folder: Option<PathBuf>,
    client: &'static str,
    /// The first half of each id given so far, to skip the records that clients repeat.
    given: HashSet<[u8; 8]>,
    each: Each<'a>,
    warnings: &'a mut Warnings,
}

impl<'a> Turns<'a> {
    pub fn new(client: &'static str, each: Each<'a>, warnings: &'a mut Warnings) -> Self {
        Self { conversation: None, folder: None, client, given: HashSet::new(), each, warnings }
    }

    /// A turn without text gives no row.
    pub fn give(&mut self, turn: Turn) -> Result<()> {
        let Turn { line, key, speaker, text, time } = turn;
        if text.is_empty() {
            return Ok(());
        }
        let (Some(key), Some(time), Some(conversation)) = (key, time, self.conversation.clone())
        else {
            return self.refuse(line, "the turn lacks its id, its time or its conversation");
        };
        let digest = Sha256::digest(format!("turn\0{}\0{key}", self.client));
        if !self.given.insert(std::array::from_fn(|at| digest[at])) {
            return Ok(());
        }
        let fits = text.len() <= lines::MOST_BYTES && !text.contains(OVERSIZE);
        let native = fits.then(|| {
            let turn = json!({
                "id": uuid(std::array::from_fn(|at| digest[at])),
                "text": text,
                "speaker": if speaker == Speaker::User { "user" } else { "assistant" },
                "thread": conversation,
                "recorded_at": time,
                "stored_by": {"client": self.client, "conversation": conversation},
            });
            turn.to_string()
        });
        let content = match native {
            Some(native) if native.len() <= lines::MOST_BYTES => Content::Line(native),
            _ => Content::Skipped(lines::TOO_LONG.into()),
        };
        (self.each)(Row { line, owner: None, folder: self.folder.clone(), content })
    }

    pub fn refuse(&mut self, line: u64, reason: &str) -> Result<()> {
        (self.each)(Row { folder: self.folder.clone(), ..Row::refused(line, reason) })
    }

    pub fn count_unknown(&mut self, line: u64) {
        let what = "a record of an unknown kind was passed over".into();
        let why = "the client may be newer than this program".into();
        self.warnings.of_a_row(line, Warning { what, why });
    }

    pub fn warn(&mut self, warning: &str) {
        self.warnings.of_the_file(warning);
    }
}

/// Makes a version 8 UUID, the version that RFC 9562 leaves to applications.
fn uuid(mut bytes: [u8; 16]) -> String {
    bytes[6] = (bytes[6] & 0x0f) | 0x80;
    bytes[8] = (bytes[8] & 0x3f) | 0x80;
    [0_usize..4, 4..6, 6..8, 8..10, 10..16].map(|group| hex::encode(&bytes[group])).join("-")
}
