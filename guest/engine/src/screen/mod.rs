//! Keeps credentials and identifying numbers out of the store, unless the caller insists.
//!
//! It is a guard against accidents. `shapes` knows secrets by their own form. `stated` finds a word
//! such as "password" (see `labels`) with something beside it that looks like one (see `value`).

mod labels;
mod masking;
mod shapes;
mod stated;
mod value;

use std::borrow::Cow;

pub use masking::Masker;

use crate::error::ErrorCode;
use crate::fault::{Fault, Result};
use crate::fields::fields;
use crate::record::Record;

/// What the caller has allowed past the screen.
#[derive(Clone, Copy, PartialEq)]
pub enum Allowed {
    Nothing,
    Numbers,
    /// Credentials, and identifying numbers too.
    Secrets,
}

impl Allowed {
    pub fn secrets_if(allow_secret: bool) -> Self {
        if allow_secret { Self::Secrets } else { Self::Nothing }
    }
}

/// Refuses a record with a credential or an identifying number in any field. If the caller allows
/// it, the record is marked as sensitive instead. A field that `earlier` already had passes, as it
/// was let in before.
pub fn admit(record: &mut Record, earlier: Option<&Record>, allowed: Allowed) -> Result<()> {
    let known = earlier.map(screened).unwrap_or_default();
    let mut is_sensitive = record.sensitive;
    for piece @ (field, value) in &screened(record) {
        let (name, is_allowed, advice) = match credential(value) {
            Some(name) => (
                name,
                allowed == Allowed::Secrets,
                "Store where it is kept instead. If it is no secret, or the user wants it kept \
                 anyway, set `allow_secret` (--allow-secret)",
            ),
            None => match shapes::number(value) {
                Some(name) => (
                    name,
                    allowed != Allowed::Nothing || record.sensitive,
                    "Leave it out, or set `allow_sensitive` (--allow-sensitive) if the user wants it kept",
                ),
                None => continue,
            },
        };
        if known.contains(piece) {
            is_sensitive |= earlier.is_some_and(|earlier| earlier.sensitive);
        } else if is_allowed {
            is_sensitive = true;
        } else {
            let message =
                format!("`{field}` seems to hold {name}, so nothing was stored. {advice}");
            return Err(Fault::new(ErrorCode::SensitiveContent, message));
        }
    }
    record.sensitive = is_sensitive;
    Ok(())
}

/// Builds the patterns, which a snapshot then keeps.
pub fn warm_up() {
    shapes::warm_up();
    labels::find("");
}

pub fn holds_credential(record: &Record) -> bool {
    screened(record).iter().any(|(_, value)| credential(value).is_some())
}

fn credential(text: &str) -> Option<&'static str> {
    shapes::credential(text).or_else(|| stated::credential(text))
}

fn screened(record: &Record) -> Vec<(&'static str, Cow<'_, str>)> {
    let mut fields = fields(record);
    if let Some(key) = &record.key {
        // "wifi password" as the key and "hunter2" as the text state a password between them.
        let first_line = record.text.trim_start().lines().next().unwrap_or_default();
        fields.push(("text", format!("{key}: {first_line}").into()));
    }
    fields
}
