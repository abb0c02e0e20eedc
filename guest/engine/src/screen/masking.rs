//! Masking the secrets in a turn. Nobody would see a refusal during capture, so the rest of the
//! turn is kept.

use std::collections::VecDeque;

use super::{shapes, stated};
use crate::text;

const MASK: &str = "[masked]";
const PRIVATE: [&str; 2] = ["<private>", "</private>"];
/// The shortest secret to remember. A shorter one, such as a PIN, could mean something else where
/// it appears again.
const TELLING_BYTES: usize = 6;
/// How many of the latest secrets are looked for.
const REMEMBERED: usize = 64;
/// Masking is repeated, because a mask can shorten the text and bring another value within its
/// label's reach, as in a long table.
const ROUNDS: usize = 4;

/// Remembers the secrets that it has seen, and masks them wherever they recur, as in a reply that
/// repeats one.
#[derive(Default)]
pub struct Masker {
    known: VecDeque<String>,
}

impl Masker {
    pub fn mask(&mut self, said: &str) -> String {
        let mut text = without_private(said);
        if text.len() < said.len() {
            // The reply may repeat a secret from the private part.
            self.learn(&secrets(said));
        }
        for round in 0..ROUNDS {
            let mut secrets = secrets(&text);
            if secrets.is_empty() && round > 0 {
                break;
            }
            self.learn(&secrets);
            let is_last = secrets.is_empty();
            let again = self.known.iter().flat_map(|it| text.match_indices(it).map(|(_, it)| it));
            secrets.extend(again);
            text = masked(&text, &secrets);
            if is_last {
                break;
            }
        }
        text
    }

    fn learn(&mut self, secrets: &[&str]) {
        // In a command, trailing punctuation may not be part of the secret.
        let bare = secrets.iter().map(|it| it.trim_end_matches([';', ',', '.', ')', '&', '|']));
        for secret in bare.filter(|secret| secret.len() >= TELLING_BYTES) {
            self.known.retain(|known| known != secret);
            self.known.push_front(secret.into());
            self.known.truncate(REMEMBERED);
        }
    }
}

/// The secrets in the text that are not yet masked.
fn secrets(text: &str) -> Vec<&str> {
    let masks: Vec<usize> = text.match_indices(MASK).map(|(at, _)| at).collect();
    let has_mask = |secret: &str| {
        let start = text::offset_in(text, secret);
        let next = masks.partition_point(|at| at + MASK.len() <= start);
        masks.get(next).is_some_and(|&at| at < start + secret.len())
    };
    let mut secrets = [shapes::secrets(text), stated::secrets(text)].concat();
    secrets.retain(|secret| !secret.is_empty() && !has_mask(secret));
    secrets
}

/// The secrets are slices of the text, and may overlap.
fn masked(text: &str, secrets: &[&str]) -> String {
    let mut spans: Vec<_> =
        secrets.iter().map(|it| (text::offset_in(text, it), it.len())).collect();
    spans.sort_unstable();
    let (mut kept, mut end) = (String::new(), 0);
    for (start, length) in spans {
        if start >= end {
            kept.extend([&text[end..start], MASK]);
        }
        end = end.max(start + length);
    }
    kept + &text[end..]
}

/// Removes the `<private>` parts. One that is never closed runs to the end. A tag between backticks
/// is only a mention, and opens nothing.
fn without_private(text: &str) -> String {
    let (mut kept, mut from, mut depth) = (String::new(), 0, 0_usize);
    for (at, _) in text.match_indices('<') {
        let is_here =
            |tag: &str| text.get(at..at + tag.len()).is_some_and(|it| it.eq_ignore_ascii_case(tag));
        let is_quoted =
            || text[..at].ends_with('`') && text[at + PRIVATE[0].len()..].starts_with('`');
        if is_here(PRIVATE[0]) && !is_quoted() {
            kept.push_str(if depth == 0 { &text[from..at] } else { "" });
            depth += 1;
        } else if depth > 0 && is_here(PRIVATE[1]) {
            (depth, from) = (depth - 1, at + PRIVATE[1].len());
        }
    }
    kept + if depth == 0 { &text[from..] } else { "" }
}
