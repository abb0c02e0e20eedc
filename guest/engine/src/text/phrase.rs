//! Whether two wordings say the same. A yes erases or merges a memory, so any doubt means no.

use unicode_normalization::UnicodeNormalization;

use super::english;
use super::words::{fold, offset_in, words};

const SIGNS: &str = "<>=+%$€£¥₹→←≠≤≥";

/// Whether two texts differ only in spacing and in how their accents are encoded.
pub fn is_same_text(a: &str, b: &str) -> bool {
    let lines = |text: &str| -> Vec<String> {
        let lines = text.trim().lines().map(str::trim_end).filter(|line| !line.is_empty());
        lines.map(|line| single_spaced(line).nfc().collect()).collect()
    };
    a == b || lines(a) == lines(b)
}

/// Collapses runs of spaces. Tabs, indented lines and lines with quotes are left alone, as their
/// spacing may matter.
fn single_spaced(line: &str) -> String {
    if line.starts_with(' ') || line.contains(['"', '\'', '`', '“', '‘']) {
        return line.into();
    }
    line.split([' ', '\u{a0}']).filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
}

/// Whether two phrases have the same content words in the same order, whatever their case and
/// inflection. Either may leave out a small word, but "letter to Bob" is not "letter for Bob".
pub fn names_the_same(a: &str, b: &str) -> bool {
    let (a, b) = (content(a), content(b));
    !a.is_empty() && a.len() == b.len() && a.iter().zip(&b).all(|(a, b)| a.agrees_with(b))
}

struct Word {
    text: String,
    /// The small words before it that say how it relates to the rest.
    links: Vec<&'static str>,
    /// "Bob is paid" is the reverse of "Bob paid".
    is_passive: bool,
}

impl Word {
    fn agrees_with(&self, other: &Self) -> bool {
        let within = |a: &Self, b: &Self| a.links.iter().all(|link| b.links.contains(link));
        english::are_forms_of_one_word(&self.text, &other.text)
            && self.is_passive == other.is_passive
            && (within(self, other) || within(other, self))
    }
}

/// The phrase's content words. Unlike keywords, these include negations, signs and nearly all small
/// words.
fn content(phrase: &str) -> Vec<Word> {
    let folded = fold(phrase).replace('’', "'").replace("n't", " not");
    let words: Vec<&str> = words(&folded).collect();
    if words.iter().all(|word| english::is_filler(word)) {
        return Vec::new();
    }
    let (mut content, mut links, mut end) = (Vec::new(), Vec::new(), 0);
    let sign = |sign: char| Word { text: sign.into(), links: Vec::new(), is_passive: false };
    for (at, word) in words.iter().enumerate() {
        let start = offset_in(&folded, word);
        content.extend(signs(&folded, end, start).map(sign));
        end = start + word.len();
        // The letter in "vitamin a dose" is no filler, and nor is the last word of "lights on".
        let is_label = word.len() == 1
            && !folded[..start].ends_with('\'')
            && words[..at].last().is_some_and(|before| !english::is_filler(before));
        if english::is_filler(word) && !is_label && at + 1 < words.len() {
            links.extend(english::link(word));
        } else {
            let is_passive = links.contains(&"be") && english::is_past(word);
            content.push(Word {
                text: (*word).into(),
                links: std::mem::take(&mut links),
                is_passive,
            });
        }
    }
    content.extend(signs(&folded, end, folded.len()).map(sign));
    content
}

/// The marks between two words that carry meaning, as in `a < b`, `-5` and `1.5`.
fn signs(text: &str, start: usize, end: usize) -> impl Iterator<Item = char> {
    let (before, gap) = (&text[..start], &text[start..end]);
    let leads_number = text[end..].starts_with(|c: char| c.is_ascii_digit());
    let is_within_number = leads_number && before.ends_with(|c: char| c.is_ascii_digit());
    let is_minus = leads_number && (gap.ends_with(" -") || (before.is_empty() && gap == "-"));
    gap.chars().filter(move |&c| {
        SIGNS.contains(c) || (is_within_number && !c.is_whitespace()) || (is_minus && c == '-')
    })
}
