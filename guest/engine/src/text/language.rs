//! Which language a text is in, told by its script and its stop words, and how that language stems.
//!
//! Cards hold a language's number and its stems, so a change here is a change of format.

use std::collections::HashMap;
use std::sync::LazyLock;

use rust_stemmers::{Algorithm, Stemmer};
use serde::{Deserialize, Serialize};

use super::english;
use super::script::{Script, is_latin, script_of};
use super::words::{fold, words};

/// The languages in Latin script. For another script, the script alone chooses the stemmer.
const LATIN: [(&str, Option<Algorithm>); 14] = [
    ("de", Some(Algorithm::German)),
    ("es", Some(Algorithm::Spanish)),
    ("fr", Some(Algorithm::French)),
    ("pt", Some(Algorithm::Portuguese)),
    ("it", Some(Algorithm::Italian)),
    ("nl", Some(Algorithm::Dutch)),
    ("sv", Some(Algorithm::Swedish)),
    ("da", Some(Algorithm::Danish)),
    ("no", Some(Algorithm::Norwegian)),
    ("fi", Some(Algorithm::Finnish)),
    ("hu", Some(Algorithm::Hungarian)),
    ("ro", Some(Algorithm::Romanian)),
    ("tr", Some(Algorithm::Turkish)),
    ("id", None),
];
const NOT_LATIN: [&str; 6] = ["ru", "ar", "el", "he", "ta", "zh"];
/// The start of a text is enough to tell by.
const BYTES: usize = 1000;
/// Longer runs are data, and the stemmers take quadratic time on some.
const LONGEST_WORD: usize = 64;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Language(u8);

impl Language {
    /// The text has too few stop words to tell, as with a name or a command.
    pub const UNSURE: Self = Self(0);
    pub const ENGLISH: Self = Self(1);
    /// Not English, and none of [`LATIN`].
    const OTHER: Self = Self(2);
    const FIRST_LATIN: u8 = 3;

    pub fn of(text: &str) -> Self {
        Self::among(text, &[])
    }

    /// Like [`Self::of`], but needs less evidence for a language that is `expected`.
    pub fn among(text: &str, expected: &[Self]) -> Self {
        let text = &text[..text.floor_char_boundary(BYTES)];
        let (mut latin, mut other, mut accented) = (0, 0, 0);
        for word in words(text).filter(|word| word.starts_with(char::is_alphabetic)) {
            if word.starts_with(is_latin) {
                latin += 1;
                accented += usize::from(!word.is_ascii());
            } else if word.starts_with(|c| script_of(c) == Script::Spaced) {
                other += usize::from(word.chars().nth(1).is_some());
            } else {
                other += word.chars().count().div_ceil(2);
            }
        }
        if 2 * other > latin {
            return Self::OTHER;
        }
        let voters: Vec<String> = small_words(text).map(str::to_lowercase).collect();
        let english = voters.iter().filter(|word| english::is_stop_word(word)).count();
        let sets: Vec<u32> = voters.iter().map(|word| stop_word_of(word)).collect();
        let votes = |it: Self| sets.iter().filter(|&&set| set & it.bit() != 0).count();
        let best = Self::latin().rev().max_by_key(|&it| (votes(it), expected.contains(&it)));
        let (best, votes) = best.map_or((Self::OTHER, 0), |it| (it, votes(it)));
        if votes > english && (votes > 1 || accented > 0 || expected.contains(&best)) {
            best
        } else if accented > english.max(1) && 4 * accented >= latin {
            Self::OTHER
        } else if english > votes {
            Self::ENGLISH
        } else {
            Self::UNSURE
        }
    }

    pub fn latin() -> impl DoubleEndedIterator<Item = Self> {
        (0..LATIN.len() as u8).map(|at| Self(Self::FIRST_LATIN + at))
    }

    pub fn number(self) -> i64 {
        self.0.into()
    }

    pub fn is_foreign(self) -> bool {
        self.0 >= Self::OTHER.0
    }

    fn bit(self) -> u32 {
        1 << self.0
    }

    pub fn has_stop_word(self, word: &str) -> bool {
        self.0 >= Self::FIRST_LATIN && stop_word_of(&word.to_lowercase()) & self.bit() != 0
    }

    /// The word's folded stem. Pass the word unfolded, because the stemmers need its accents.
    pub fn stem(self, word: &str) -> Option<String> {
        let (_, algorithm) = LATIN.get(usize::from(self.0.checked_sub(Self::FIRST_LATIN)?))?;
        let is_word = word.len() <= LONGEST_WORD && word.starts_with(is_latin);
        let stemmer = Stemmer::create(algorithm.filter(|_| is_word)?);
        Some(fold(&stemmer.stem(&word.to_lowercase())))
    }
}

/// The words that may be stop words. Names, single letters and the parts of `os.path` cannot be.
fn small_words(text: &str) -> impl Iterator<Item = &str> {
    let all = text.split(|c: char| c.is_whitespace() || ['\'', '’'].contains(&c));
    let all = all.map(|word| word.trim_matches(|c: char| !c.is_alphanumeric()));
    let is_small = |&(at, word): &(usize, &str)| {
        let is_name = word.chars().skip(usize::from(at == 0)).any(char::is_uppercase);
        word == "I" || (word.len() > 1 && !is_name)
    };
    all.enumerate().filter(is_small).map(|(_, word)| word)
}

/// The set of languages that have this stop word.
fn stop_word_of(word: &str) -> u32 {
    static SETS: LazyLock<HashMap<&str, u32>> = LazyLock::new(|| {
        let latin = LATIN.iter().map(|&(code, _)| code).zip(Language::latin());
        let mut sets = HashMap::new();
        for (code, language) in latin.chain(NOT_LATIN.map(|code| (code, Language::OTHER))) {
            // "I" is English, and a single letter is too common to be a sign of anything else.
            for word in stop_words::get(code).iter().filter(|&&word| word != "i") {
                *sets.entry(*word).or_default() |= language.bit();
            }
        }
        sets
    });
    SETS.get(word).copied().unwrap_or(0)
}

/// For a word that is not in Latin letters, whose script says enough of its language.
pub fn is_stop_word_of_its_script(word: &str) -> bool {
    !word.starts_with(is_latin) && stop_word_of(&word.to_lowercase()) & Language::OTHER.bit() != 0
}

/// The stem of a folded word, by its script. One in Latin letters is taken for English.
pub fn stem(word: &str) -> String {
    let algorithm = match word.chars().next().map_or(0, u32::from) {
        _ if word.len() > LONGEST_WORD => return word.to_owned(),
        0x370..0x400 => Algorithm::Greek,
        0x600..0x700 => Algorithm::Arabic,
        0xB80..0xC00 => Algorithm::Tamil,
        _ => return english::stem(word),
    };
    let stem = Stemmer::create(algorithm).stem(word);
    if stem.is_empty() { word.to_owned() } else { stem.into_owned() }
}
