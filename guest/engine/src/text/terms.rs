//! The keywords of a text, and where they occur.

use std::collections::{BTreeSet, HashMap};

use super::english::{is_small_talk, is_stop_stem, is_stop_word, is_time_word};
use super::language::{Language, stem};
use super::script::{Script, script_of};
use super::words::{compounds, fold, offset_in, words};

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

/// Extra terms that let a query find a word shorter than the usual n-grams: two letters of Thai, or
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

/// The stems of a text's words in its own language, where they differ from those of [`terms`].
pub fn own_stems(text: &str, language: Language) -> impl Iterator<Item = String> {
    let is_content = move |word: &&str| language.is_foreign() && !language.has_stop_word(word);
    let own = move |word| language.stem(word).filter(|own| *own != stem(&fold(word)));
    words(text).filter(is_content).filter_map(own)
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

/// The keywords of a text's names for things in a program, such as `ERR_4012`, `GPL` and `useMemo`.
pub fn identifiers(text: &str) -> Vec<String> {
    let is_identifier = |word: &&str| {
        let is_mixed = word.contains(char::is_alphabetic) && word.contains(char::is_numeric);
        word.len() > 2 && (is_mixed || word.chars().skip(1).any(char::is_uppercase))
    };
    let words = words(text).filter(is_identifier).map(|word| stem(&fold(word)));
    words.chain(compounds(text).map(fold)).collect()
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
    // Arabic words also inflect at their start.
    let is_arabic = word.starts_with(|c| ('\u{600}'..'\u{700}').contains(&c));
    let start: String = word.chars().take(if is_arabic { 0 } else { 2 }).collect();
    words(folded)
        .any(|other| other == word || (other.starts_with(&start) && stem(other) == stem(word)))
}

/// The stem under which the index has every record for which [`has_word`] finds `word`, if there is one.
pub fn indexed_stem(word: &str) -> Option<String> {
    let is_spaced = word.starts_with(|c| script_of(c) == Script::Spaced);
    is_spaced.then(|| stem(word)).filter(|stem| !is_stop_stem(stem))
}

/// Where these keywords occur in a text that is not folded: offsets with positions in `terms`, in order.
pub fn occurrences(text: &str, terms: &[&str]) -> Vec<(usize, usize)> {
    let is_spaced = |term: &str| term.starts_with(|c| script_of(c) == Script::Spaced);
    let (spaced, unspaced): (HashMap<_, _>, HashMap<_, _>) =
        terms.iter().copied().zip(0..).partition(|(term, _)| is_spaced(term));
    let mut found: Vec<(usize, usize)> = (unspaced.iter())
        .flat_map(|(term, &at)| text.match_indices(term).map(move |(offset, _)| (offset, at)))
        .collect();
    // Stemming is the slow part, and most words repeat.
    let mut known = HashMap::new();
    for word in words(text).chain(compounds(text)).filter(|_| !spaced.is_empty()) {
        let term = known.entry(word).or_insert_with(|| {
            let folded = fold(word);
            spaced.get(&*folded).or_else(|| spaced.get(&*stem(&folded))).copied()
        });
        found.extend(term.map(|at| (offset_in(text, word), at)));
    }
    found.sort_unstable();
    found
}

/// Builds the word tables, which a snapshot then keeps.
pub fn warm_up() {
    terms("went");
    is_time_word("");
    is_stop_stem("");
    is_small_talk("");
    Language::of("the end");
}
