//! What a query asks for.

use std::rc::Rc;

use super::dates::{self, Period};
use super::filter::Filter;
use super::keywords::Keywords;
use super::meaning::Meaning;
use crate::fault::Result;
use crate::id::{Id, Prefix};
use crate::index::{Card, Span, Term};
use crate::instant::Zone;
use crate::text;
use crate::transaction::Transaction;

pub struct Query {
    pub meaning: Meaning,
    pub keywords: Keywords,
    /// The query's first word that some memory starts with.
    pub subject: Option<Term>,
    pub period: Option<Period>,
    pub zone: Zone,
    /// Whether the query names nothing but its period.
    pub is_only_period: bool,
    /// Whether the query has a word such as "save", and so asks when memories were recorded.
    pub asks_what_was_stored: bool,
    pub asks_when: bool,
    /// The memories whose ids are in the query.
    pub identified: Vec<Rc<Card>>,
    /// The query, as a key.
    pub key: Term,
}

impl Query {
    pub fn new(tx: &Transaction, query: &str, filter: &Filter) -> Result<Self> {
        let folded = text::fold(query);
        let words: Vec<&str> = text::words(&folded).collect();
        let keywords = Keywords::new(query, filter)?;

        let common: Vec<&str> = keywords
            .all
            .iter()
            .filter(|k| k.is_common && tx.tuning.weights.mutes_common_words)
            .map(|k| &*k.text)
            .collect();
        let is_common =
            |word: &str| !common.is_empty() && common.contains(&&*text::stem(&text::fold(word)));
        let identified = identified(query, filter)?;
        // To the model, an id is noise.
        let meaning = if identified.is_empty() || query.contains(char::is_whitespace) {
            let muted = |word: &str| {
                text::is_stop_word(word) || keywords.language.has_stop_word(word) || is_common(word)
            };
            Meaning::of_query(tx, query, keywords.language, &muted)?
        } else {
            Meaning::NONE
        };
        let zone = filter.view.zone;

        let subjects = words.iter().filter(|word| !text::is_stop_word(word));
        let subjects: Vec<Term> = subjects.map(|word| Term::subject(word)).collect();
        let counts =
            filter.index.count(&subjects.iter().copied().map(Span::of).collect::<Vec<_>>())?;
        Ok(Self {
            meaning,
            subject: subjects.into_iter().zip(counts).find(|&(_, count)| count > 0).map(|it| it.0),
            period: Period::named(&words, zone.local(filter.view.at())),
            zone,
            is_only_period: dates::is_only_time(&words),
            asks_what_was_stored: dates::asks_what_was_stored(&words),
            identified,
            asks_when: text::asks_when(&words),
            key: Term::key(query),
            keywords,
        })
    }

    /// Whether the query is answered by listing its period, and not by matching.
    pub fn is_listing(&self) -> bool {
        self.period.is_some() && self.is_only_period
    }
}

/// The shortest id prefix in a query, and what the command line shows. Fewer digits could be a word
/// or a number.
const ID_DIGITS: usize = 8;
/// The most id prefixes to look up, as a pasted log may have many hashes.
const MOST_PREFIXES: usize = 4;

fn identified(query: &str, filter: &Filter) -> Result<Vec<Rc<Card>>> {
    let runs = query.split(|c: char| !c.is_ascii_alphanumeric() && c != '-');
    let (mut cards, mut prefixes) = (Vec::new(), Vec::new());
    for run in runs.filter(|run| run.len() >= ID_DIGITS) {
        match Id::parse(run) {
            Some(id) => cards.extend(filter.index.find(Term::id(id))?),
            // A date has the same characters, but its hyphens come earlier.
            None if run[..ID_DIGITS].contains('-') => {}
            None => prefixes.extend(Prefix::parse(run)),
        }
    }
    for prefix in prefixes.iter().take(MOST_PREFIXES) {
        cards.extend(filter.index.with_prefix(prefix)?);
    }
    Ok(cards)
}
