//! Reading text: its words, its terms, and whether the model can read it.

mod english;
mod script;
mod words;

use std::collections::BTreeSet;

pub use english::{asks_when, is_stop_word, is_time_word, stem};
pub use script::readable;
use script::{Script, script_of};
pub use words::{compounds, fold, words};

/// The keywords of a folded text, with repeats.
pub fn terms(folded: &str) -> Vec<String> {
    let mut terms: Vec<String> = compounds(folded).map(str::to_owned).collect();
    for word in words(folded) {
        match word.chars().next().map(script_of) {
            Some(Script::Han) => terms.extend(grams(word, 1).chain(grams(word, 2))),
            Some(Script::Hiragana | Script::Katakana | Script::Hangul) => {
                terms.extend(grams(word, 2))
            }
            Some(Script::Abugida) => terms.extend(grams(word, 3)),
            _ if is_stop_word(word) => {}
            _ => terms.push(stem(word)),
        }
    }
    terms
}

/// What a query for a word shorter than a text's usual runs would look for: two letters of Thai, or
/// the first syllable of a Korean word.
pub fn short_terms(folded: &str) -> Vec<String> {
    let mut terms = Vec::new();
    for word in words(folded).filter(|word| !word.is_ascii()) {
        match word.chars().next().map(script_of) {
            Some(Script::Abugida) => terms.extend(grams(word, 2)),
            Some(Script::Hangul) => terms.extend(grams(word, 1).take(1)),
            _ => {}
        }
    }
    terms
}

/// The distinct keywords of a folded query.
pub fn query_terms(folded: &str) -> Vec<String> {
    let distinct: BTreeSet<String> = terms(folded).into_iter().collect();
    // Beside other scripts, hiragana is grammar.
    let (grammar, content): (Vec<_>, Vec<_>) = distinct
        .into_iter()
        .partition(|term| term.starts_with(|c| script_of(c) == Script::Hiragana));
    if content.is_empty() { grammar } else { content }
}

/// Every run of `size` characters, or the word if it is shorter: unspaced scripts do not mark words.
fn grams(word: &str, size: usize) -> impl Iterator<Item = String> {
    let chars: Vec<char> = word.chars().collect();
    let size = size.min(chars.len());
    (0..=chars.len() - size).map(move |at| chars[at..at + size].iter().collect())
}

/// Whether `word`, or an inflection of it, occurs in the folded text.
pub fn has_word(folded: &str, word: &str) -> bool {
    if !word.starts_with(|c| script_of(c) == Script::Spaced) {
        return folded.contains(word);
    }
    let start: String = word.chars().take(2).collect();
    words(folded)
        .any(|other| other == word || (other.starts_with(&start) && stem(other) == stem(word)))
}

/// What two phrases must share to name the same fact. Unlike keywords, it keeps negations and
/// nearly all small words.
pub fn content_words(text: &str) -> BTreeSet<(String, String)> {
    let folded = fold(text).replace('’', "'").replace("n't", " not");
    let words: Vec<&str> = words(&folded).collect();
    // The last word of "plan a" or "lights on" is no filler.
    let is_content =
        |at: usize, word: &str| !english::is_filler(word) || (at > 0 && at + 1 == words.len());
    if words.iter().all(|word| english::is_filler(word)) {
        return BTreeSet::new();
    }
    let content = words.iter().enumerate().filter(|(at, word)| is_content(*at, word));
    content.map(|(_, word)| (stem(word), english::uninflected(word))).collect()
}

/// Builds the word tables, which a snapshot then keeps.
pub fn warm_up() {
    terms("went");
    is_time_word("");
}
