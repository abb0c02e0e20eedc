//! A label with a value beside it. The closer the two are tied, the less the value need look like a secret.

use super::labels::{self, ABOUT, Kind, Label, is_among};
use super::value::{Look, has_sign, is_placeholder, look};
use crate::text;

/// How far from its label a value is looked for.
const REACH_BYTES: usize = 400;
const REACH_WORDS: usize = 12;
const TABLE_ROWS: usize = 20;

const COPULAS: &str =
    "is was now to ist lautet war est es é è era to är er on je adalah là είναι هي היא это";
/// They lead to what a secret is for or where it is kept, as in "the password for db01".
const PREPOSITIONS: &str = "at for from in of on under with für vom von auf bei de del des di du da do \
    para pour per voor van для от до till til";
/// Words that describe a password and could be mistaken for one, as in "the password is weak".
const DESCRIPTIONS: &str = "bad bitwarden blank bool boolean bytes correct dashlane default different \
    empty false fine forgotten good hard hidden incorrect insecure invalid keepass keepassxc keychain \
    lastpass long lost mandatory necessary new none null old optional private reset safe same secure \
    set short simple stolen string strong text there true unique unknown unset valid vault weak wrong";

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Tie {
    /// In the same sentence.
    Near,
    /// The next word, or in the label's column.
    Next,
    /// After `:`, `=` or "is".
    Stated,
    /// In quotes, either as the next word or after `:`, `=` or "is".
    Quoted,
}

struct Word<'a> {
    text: &'a str,
    is_quoted: bool,
    /// The text between this word and the previous word or label.
    gap: &'a str,
    /// The text after this word, as far as the search reaches.
    rest: &'a str,
}

pub fn credential(text: &str) -> Option<&'static str> {
    let label = labels::find(text).into_iter().find(|label| !values(text, label).is_empty())?;
    Some(match label.kind {
        Kind::Password => "a password",
        Kind::Token | Kind::Doubtful => "an access token or key",
        Kind::Pin => "a PIN",
    })
}

/// Each secret that stands beside a label.
pub fn secrets(text: &str) -> Vec<&str> {
    let words = labels::find(text).into_iter().flat_map(|label| values(text, &label));
    let whole = |word: Word| {
        let rest = &text[text::offset_in(text, word.text)..];
        let goes_on = !word.is_quoted && !word.text.contains('-') && word.is_passphrase();
        // The word may have been cut at `REACH_BYTES`, or at a sign that is part of the secret.
        // Extend it to its real end.
        let is_end =
            |c: char| if goes_on { c == '\n' } else { c.is_whitespace() || "\"'`<".contains(c) };
        let (own, more) = rest.split_at(word.text.len());
        let more = &more[..more.find(is_end).unwrap_or(more.len())];
        let more = more.trim_end_matches(|c: char| !c.is_ascii_alphanumeric() && c != '=');
        &rest[..own.len() + if word.is_quoted || !more.is_ascii() { 0 } else { more.len() }]
    };
    words.map(whole).collect()
}

fn values<'a>(text: &'a str, label: &Label) -> Vec<Word<'a>> {
    let before =
        &text[text.ceil_char_boundary(label.start.saturating_sub(REACH_BYTES))..label.start];
    let before = before.rsplit('\n').next().unwrap_or_default();
    let after = &text[label.end..text.floor_char_boundary(label.end + REACH_BYTES)];
    let is_secret = |word: &Word, tie| match label.kind {
        Kind::Password => is_password(word, tie),
        Kind::Token => is_token(word, tie),
        Kind::Doubtful => {
            tie >= Tie::Stated && word.text.len() >= 16 && look(word.text) == Look::Random
        }
        Kind::Pin => is_pin(word, tie),
    };
    let leads = |word: &Word| look(word.text) == Look::Random || word.rest.starts_with(" is ");
    let leading = words(before.rsplit(". ").next().unwrap_or_default()).filter(leads);
    (tied(after).into_iter())
        .chain(column(before, after).map(|cell| (cell, Tie::Next)))
        .chain(leading.map(|word| (word, Tie::Near)))
        .filter_map(|(word, tie)| is_secret(&word, tie).then_some(word))
        .collect()
}

/// The words after a label to the end of its sentence, each with how it is tied to the label.
fn tied(after: &str) -> Vec<(Word<'_>, Tie)> {
    let mut tied: Vec<(Word, Tie)> = Vec::new();
    // A value is awaited while every word so far is like "is", or says what the secret is for.
    let (mut awaits_value, mut is_qualified) = (true, false);
    for word in words(after).take(REACH_WORDS) {
        let previous = tied.last().map(|(word, _)| word.text);
        // "The password policy is …" goes on about something else.
        let is_about = previous.is_none_or(|it| it == "s")
            && is_among(ABOUT, word.text)
            && word.rest.starts_with(" is ");
        if is_about || word.gap.contains(". ") || word.gap.contains('。') {
            break;
        }
        // A value may stand below its label, by itself or as `value: …`.
        let is_below = word.gap.contains('\n');
        if is_below && word.text != "value" && (!awaits_value || !word.is_last_of_line()) {
            break;
        }
        let is_stated = previous.is_some_and(|it| is_among(COPULAS, it))
            || word.gap.contains([':', '=', '|', '→', '—', '–', '：', '是', '为', '為', 'は'])
            || [" - ", "->"].iter().any(|mark| word.gap.contains(mark))
            || word.gap.starts_with('>');
        let is_link = is_among(COPULAS, word.text) || word.text == "value";
        let opens_qualifier = previous.is_none()
            && !is_stated
            && (is_among(PREPOSITIONS, word.text) || word.text == "API" || word.gap == " (");
        let tie = match (awaits_value, is_stated, previous) {
            (true, ..) if is_below => Tie::Next,
            (true, true, _) | (true, _, None) if word.is_quoted && !word.gap.contains(',') => {
                Tie::Quoted
            }
            (true, true, _) => Tie::Stated,
            (true, false, None) if word.gap.trim().is_empty() => Tie::Next,
            _ => Tie::Near,
        };
        is_qualified = (is_qualified || opens_qualifier) && !is_stated;
        awaits_value &= is_link || is_qualified;
        let is_place = previous.is_some_and(|it| is_among(PREPOSITIONS, it) && it != "with");
        let says_what_for =
            tie == Tie::Near && (is_place || word.rest.starts_with([':', '=', '(']));
        // A word that says what the secret is for is blanked, but stays in the list as the next
        // word's `previous`.
        let text = if says_what_for && look(word.text) == Look::Chosen { "" } else { word.text };
        tied.push((Word { text, ..word }, tie));
    }
    tied
}

/// If the label heads a column of a table, the cells below it.
fn column<'a>(before: &str, after: &'a str) -> impl Iterator<Item = Word<'a>> {
    let mut lines = after.lines();
    let heading = lines.next().unwrap_or_default();
    let is_delimiter = |&mark: &char| {
        heading.trim_start_matches(' ').starts_with(mark)
            || (heading.trim().is_empty() && before.contains(mark))
    };
    let delimiter = ['|', '\t', ';', ','].into_iter().find(is_delimiter);
    let place = delimiter.map(|mark| (mark, before.matches(mark).count()));
    let cells = lines.take(TABLE_ROWS).map_while(move |row| row.split(place?.0).nth(place?.1));
    cells.filter_map(|cell| words(cell).next().filter(|word| word.is_last_of_line()))
}

/// Splits the text into runs of characters that a secret can have, or whole quoted strings. A
/// character of an unspaced script ends a run.
fn words(text: &str) -> impl Iterator<Item = Word<'_>> {
    let is_letter = |c: char| {
        c.is_ascii_graphic()
            || (c.is_lowercase() || c.is_uppercase())
            || ('\u{5d0}'..'\u{700}').contains(&c)
    };
    let starts_word = move |c: char| is_letter(c) && !"\"'`:=,;()]}>|.?&".contains(c);
    let mut rest = text;
    std::iter::from_fn(move || {
        let mut start = 0;
        loop {
            start += rest[start..].find(starts_word)?;
            let (gap, from) = rest.split_at(start);
            let quote = gap.chars().next_back().filter(|c| "\"'“‘«„「".contains(*c));
            let closes = |c: char| Some(c) == quote || "”’»」“\n".contains(c);
            let quoted =
                quote.and_then(|_| from.find(closes)).filter(|&end| !from[end..].starts_with('\n'));
            let end = from.find(|c| !is_letter(c) || "\"'`|,;".contains(c)).unwrap_or(from.len());
            // A word ends at a closing tag, or after the name in a query string or an assignment.
            let end = from[..end].find("</").unwrap_or(end);
            let name = from[..end].find(['=', ':']).filter(|&at| {
                from[..at].chars().all(|c| c.is_ascii_lowercase() || c == '_')
                    && !from[at..].starts_with("://")
                    && !from[at..].starts_with("::")
            });
            let run = &from[..name.unwrap_or(end)];
            let is_plain = |it: &str| it.chars().all(|c| c.is_alphabetic() || c == '-');
            let bare = run.trim_end_matches(['.', ':', ')', ']', '}']);
            let bare =
                Some(bare.trim_end_matches(['!', '?'])).filter(|it| is_plain(it)).unwrap_or(bare);
            let text = quoted.map_or(bare, |end| &from[..end]);
            if text.contains(char::is_alphanumeric) {
                rest = &from[text.len()
                    + usize::from(
                        quoted.is_some_and(|end| from[end..].starts_with(['"', '\''])),
                    )..];
                let text =
                    text.strip_prefix("**").and_then(|it| it.strip_suffix("**")).unwrap_or(text);
                return Some(Word { text, is_quoted: quoted.is_some(), gap, rest });
            }
            start += run.len().max(from.chars().next()?.len_utf8());
        }
    })
}

impl Word<'_> {
    fn is_last_of_line(&self) -> bool {
        !self.rest.lines().next().unwrap_or_default().contains(char::is_alphanumeric)
    }

    /// Whether the word, alone or with the rest of its line, is several words that form no
    /// sentence.
    fn is_passphrase(&self) -> bool {
        let line = if self.is_quoted { "" } else { self.rest.lines().next().unwrap_or_default() };
        let own: Vec<&str> = self.text.split([' ', '-']).collect();
        let is_hyphenated = own.len() > 2;
        let more = line.trim_end_matches('.').split_whitespace().filter(|_| !is_hyphenated);
        let all: Vec<&str> = own.into_iter().chain(more).collect();
        let is_noun = |word: &&str| {
            word.len() > 2
                && word.bytes().all(|b| b.is_ascii_lowercase())
                && !text::is_stop_word(word)
                && !is_description(word)
        };
        (is_hyphenated || all.len() > 3) && all.iter().all(is_noun)
    }
}

fn is_description(word: &str) -> bool {
    is_among(DESCRIPTIONS, word)
        || labels::is_in(word)
        || ["ed", "ing", "ly", "able", "ive"].iter().any(|ending| word.ends_with(ending))
}

fn is_password(word: &Word, tie: Tie) -> bool {
    let text = word.text;
    if text.contains(' ') {
        let is_sentence = !word.is_passphrase();
        return !is_sentence && tie >= Tie::Stated;
    }
    match look(text) {
        Look::Random => true,
        Look::Hexadecimal => tie > Tie::Near,
        Look::Chosen => is_chosen(text, tie),
        Look::Words => {
            let is_small = !text.chars().skip(1).any(char::is_uppercase) && text.is_ascii();
            // `password = other` is code, where `PASSWORD=other` and "password: other" are not.
            let is_variable = word.gap.contains("= ") || word.rest.starts_with([',', ')', ';']);
            let is_english = !word.gap.trim().is_empty() || text.len() >= 12;
            match tie {
                Tie::Quoted => !is_description(text) && !word.rest.starts_with(':'),
                _ if text.contains('-') => tie > Tie::Near && word.is_passphrase(),
                Tie::Stated if word.is_passphrase() => true,
                Tie::Stated if is_jumbled(text) => !is_variable && word.is_last_of_line(),
                _ if !is_small || is_description(text) || text::is_stop_word(text) => false,
                Tie::Stated if !is_variable && is_english && word.is_last_of_line() => {
                    text.len() >= 6
                }
                Tie::Stated | Tie::Next => text.len() >= 15,
                Tie::Near => false,
            }
        }
        Look::Harmless => {
            let is_number =
                (6..=20).contains(&text.len()) && text.bytes().all(|b| b.is_ascii_digit());
            tie >= Tie::Stated && is_number
        }
    }
}

/// Whether the capitals are mixed in a way that no word or name has.
fn is_jumbled(letters: &str) -> bool {
    let runs = |is_gap: fn(char) -> bool| letters.split(is_gap).filter(|run| !run.is_empty());
    letters.len() >= 8
        && runs(char::is_uppercase).count() >= 2
        && runs(char::is_lowercase).any(|capitals| capitals.len() > 1)
}

/// Tells `hunter2` from `db_password2` and, further from the label, from `server01`.
pub fn is_chosen_password(word: &str) -> bool {
    look(word) == Look::Random || (look(word) == Look::Chosen && is_chosen(word, Tie::Near))
}

fn is_chosen(text: &str, tie: Tie) -> bool {
    let digits = text.chars().filter(char::is_ascii_digit).count();
    let is_identifier = text.contains(['_', '-', '.', '/'])
        && !text.contains(char::is_uppercase)
        && !has_sign(text);
    match tie {
        Tie::Quoted => true,
        Tie::Stated | Tie::Next => {
            text.len() >= 6
                && !(is_identifier && (labels::is_in(text) || text.contains(['.', '/'])))
        }
        Tie::Near => {
            text.len() >= 7
                && !is_identifier
                && !text.contains(['/', '=', ':'])
                && (digits >= 2
                    || (digits == 1
                        && (has_sign(text) || text.ends_with(|c: char| c.is_ascii_digit()))))
        }
    }
}

fn is_token(word: &Word, tie: Tie) -> bool {
    let text = word.text.split('&').next().filter(|first| first.len() >= 16).unwrap_or(word.text);
    match look(text) {
        _ if text.contains(' ') => false,
        Look::Random => text.len() >= if tie == Tie::Near { 16 } else { 10 },
        Look::Hexadecimal => {
            tie > Tie::Near
                || !word.gap.trim().is_empty()
                || word.is_last_of_line() && text.len() != 40
        }
        // Words with hyphens name a secret, as in `payments-api-tls-2025`.
        Look::Chosen => {
            let is_name = text.contains(['-', '_', '.', '/', ':']) && !has_sign(text);
            let digits = text.chars().filter(char::is_ascii_digit).count();
            tie >= Tie::Stated && text.len() >= 8 && !is_name && digits >= 2
        }
        Look::Words | Look::Harmless => false,
    }
}

fn is_pin(word: &Word, tie: Tie) -> bool {
    let is_year = word.text.len() == 4 && word.text.starts_with("20");
    (4..=8).contains(&word.text.len())
        && word.text.bytes().all(|b| b.is_ascii_digit())
        && !is_placeholder(word.text)
        && (tie > Tie::Near || (!is_year && word.is_last_of_line()))
}
