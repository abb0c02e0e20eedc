//! The keywords that a query looks for.

use std::collections::{BTreeMap, BTreeSet};

use super::language::{Language, is_stop_word_of_its_script, stem};
use super::script::{Script, script_of};
use super::terms::{query_terms, terms};
use super::words::{fold, offset_in, words};

/// Chinese stop words have up to this many characters.
const LONGEST_STOP_WORD: usize = 5;

pub struct Sought {
    pub term: String,
    /// What the same word is stemmed to in other languages. Any of them is a match.
    pub variants: BTreeSet<String>,
    /// Whether the term is part of a Chinese stop word. It is kept, as it may also be part of
    /// another word.
    pub is_grammar: bool,
}

/// The keywords of a query in `language`, for a store whose memories are in the languages `spoken`.
pub fn sought(query: &str, language: Language, spoken: &[Language]) -> Vec<Sought> {
    let stemmers = || spoken.iter().chain([&language]).filter(|_| language != Language::ENGLISH);
    // "Dan" is a name, and a stop word in Dutch. So a capitalised first word counts as a stop word
    // only if the store has memories in the query's language.
    let first = words(query).next().filter(|_| spoken.contains(&language));
    let is_stop_word = |word: &str| {
        let is_first = first.is_some_and(|it| offset_in(query, it) == offset_in(query, word));
        is_stop_word_of_its_script(word)
            || ((is_first || !word.starts_with(char::is_uppercase)) && language.has_stop_word(word))
    };
    let (mut stopped, mut variants) = (BTreeSet::new(), BTreeMap::<_, BTreeSet<_>>::new());
    for word in words(query).filter(|word| word.starts_with(|c| script_of(c) == Script::Spaced)) {
        let term = stem(&fold(word));
        if is_stop_word(word) {
            stopped.insert(term);
        } else {
            let others = stemmers().filter_map(|it| it.stem(word)).filter(|other| *other != term);
            variants.entry(term.clone()).or_default().extend(others);
        }
    }
    let folded = fold(query);
    let mut all = query_terms(&folded);
    let says_something = |term: &String| !stopped.contains(term) || variants.contains_key(term);
    if all.iter().any(says_something) {
        all.retain(says_something);
    }
    let is_han = |word: &&str| word.starts_with(|c| script_of(c) == Script::Han);
    let content: BTreeSet<String> =
        words(&folded).filter(is_han).flat_map(|run| terms(&without_stop_words(run))).collect();
    let sought = |term: String| Sought {
        variants: variants.remove(&term).unwrap_or_default(),
        is_grammar: is_han(&&*term) && !content.contains(&term),
        term,
    };
    all.into_iter().map(sought).collect()
}

/// A run of Chinese, with a space for each stop word. The longest is taken first.
fn without_stop_words(mut run: &str) -> String {
    let mut left = String::new();
    while let Some(first) = run.chars().next() {
        let ends = run.char_indices().take(LONGEST_STOP_WORD).map(|(at, c)| at + c.len_utf8());
        let stop = ends.filter(|&end| is_stop_word_of_its_script(&run[..end])).last();
        left.push(if stop.is_some() { ' ' } else { first });
        run = &run[stop.unwrap_or(first.len_utf8())..];
    }
    left
}
