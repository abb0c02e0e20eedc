//! What a prompt asks, apart from the logs, code and diffs that are pasted into it.

use super::english::is_small_talk;
use super::terms::terms;
use super::words::{fold, offset_in};

/// About 50 tokens. Embedding is most of what a prompt costs, so this and `MOST` bound its time.
const BYTES: usize = 200;
const MOST: usize = 3;
const FAILURES: [&str; 4] = ["error", "exception", "panic", "fatal"];

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ask<'a> {
    pub text: &'a str,
    /// Whether this is pasted output of a program, and not the user's own words.
    pub is_pasted: bool,
}

/// The end and the start of what the user wrote, any question in between, and the first pasted error.
pub fn asks(prompt: &str) -> Vec<Ask<'_>> {
    let prompt = prompt.trim();
    let written = |text| Ask { text, is_pasted: false };
    if prompt.len() <= BYTES && !prompt.contains('\n') {
        return Vec::from_iter((!prompt.is_empty()).then(|| written(prompt)));
    }
    let lines = || prompt.lines().filter(|line| !line.trim().is_empty());
    let is_written = |sentence: &&str| is_prose(sentence);
    let mut opening = passages(prompt, lines().flat_map(sentences));
    let mut closing = passages(prompt, lines().rev().flat_map(|line| sentences(line).rev()));

    let mut asks: Vec<Ask> = Vec::new();
    let mut add = |ask: Ask<'_>| {
        let at = offset_in(prompt, ask.text);
        if asks.len() < MOST && !asks.iter().any(|known| known.text.contains(ask.text)) {
            asks.push(Ask { text: &prompt[at..at + ask.text.len()], is_pasted: ask.is_pasted });
        }
    };
    closing.next().into_iter().chain(opening.next()).for_each(|text| add(written(text)));
    let questions = lines().filter(|line| line.contains('?')).flat_map(sentences);
    let questions = questions.filter(|it| it.ends_with('?')).filter(is_written).take(MOST);
    questions.for_each(|question| add(written(end_of(question))));
    let reports_failure = |line: &&str| {
        let line = start_of(line).to_ascii_lowercase();
        FAILURES.iter().any(|word| line.contains(word))
    };
    let pasted = lines().find(reports_failure).or(lines().next().filter(|it| !is_prose(it)));
    pasted.into_iter().for_each(|it| add(Ask { text: start_of(it.trim()), is_pasted: true }));
    opening.take(MOST).chain(closing.take(MOST)).for_each(|text| add(written(text)));
    asks
}

/// The sentences of a line. The first keeps the line's indentation.
fn sentences(line: &str) -> impl DoubleEndedIterator<Item = &str> {
    let ends = line.match_indices(' ').filter(|&(at, _)| line[..at].ends_with(['.', '?', '!']));
    let mut start = 0;
    let cut = |end: usize| line.get(std::mem::replace(&mut start, end + 1)..end);
    let all: Vec<&str> = ends.map(|(at, _)| at).chain([line.len()]).filter_map(cut).collect();
    all.into_iter().map(str::trim_end).filter(|sentence| !sentence.is_empty())
}

/// People write mostly plain words, and do not indent them.
fn is_prose(sentence: &str) -> bool {
    let is_plain = |word: &&str| {
        let word = word.trim_matches([',', '.', '?', '!', ':', '(', ')', '"', '`']);
        !word.is_empty() && word.chars().all(|c| c.is_alphabetic() || !c.is_ascii() || c == '\'')
    };
    let words = || start_of(sentence).split_whitespace();
    let (plain, all) = (words().filter(is_plain).count(), words().count());
    let is_enough = if sentence.ends_with('?') { plain > 0 } else { 2 * plain > all };
    is_enough && !sentence.starts_with("  ") && !sentence.starts_with(['\t', '+', '#', '$'])
}

/// A heading, a greeting or a sign-off.
fn is_frame(sentence: &str) -> bool {
    sentence.starts_with('#')
        || (is_prose(sentence) && !sentence.ends_with('?') && says_nothing(sentence))
}

/// Whether the start of the text is nothing but small talk.
pub fn says_nothing(text: &str) -> bool {
    terms(&fold(start_of(text))).iter().all(|term| is_small_talk(term))
}

/// The prose that these sentences start with, in pieces of neighbouring sentences.
fn passages<'a>(
    prompt: &'a str,
    sentences: impl Iterator<Item = &'a str>,
) -> impl Iterator<Item = &'a str> {
    let span = |it: &str| offset_in(prompt, it)..offset_in(prompt, it) + it.len();
    let mut prose =
        sentences.skip_while(|it| is_frame(it)).take_while(|it| is_prose(it)).peekable();
    std::iter::from_fn(move || {
        let first = prose.next()?;
        let mut whole = span(first);
        if whole.len() > BYTES {
            return Some(if whole.start == 0 { start_of(first) } else { end_of(first) });
        }
        while let Some(next) = prose.peek().copied().map(span) {
            let wider = whole.start.min(next.start)..whole.end.max(next.end);
            let gap = &prompt[whole.end.min(next.end)..whole.start.max(next.start)];
            // Another paragraph may be a paste that only starts like prose.
            if wider.len() > BYTES || gap.matches('\n').count() > 1 {
                break;
            }
            whole = wider;
            prose.next();
        }
        Some(prompt[whole].trim())
    })
}

fn start_of(text: &str) -> &str {
    &text[..text.floor_char_boundary(BYTES)]
}

fn end_of(text: &str) -> &str {
    &text[text.ceil_char_boundary(text.len().saturating_sub(BYTES))..]
}
