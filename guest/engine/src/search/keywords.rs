//! BM25, as a share of the query: each keyword weighs its IDF over the sum of all.

use std::collections::BinaryHeap;

use super::best::Best;
use super::filter::Filter;
use crate::fault::Result;
use crate::index::{Card, Item, Place, Span, Term, Walk, Way};
use crate::keys::Seq;
use crate::text::{self, Language, Sought};

const K1: f32 = 1.2;
const B: f32 = 0.5;
/// The length penalty stops growing at this many times the average, so that a long text can still
/// be found.
const LONGEST: f32 = 4.0;

/// A keyword in more memories than this still scores, but candidates come only from the rarer
/// keywords, if there are any.
const LONG_LIST: u64 = 5000;

pub struct Keyword {
    pub text: String,
    /// Its share of the query.
    pub weight: f32,
    /// It is in so many memories that it says nothing of which is meant.
    pub is_common: bool,
    /// How many memories have it.
    pub frequency: u64,
    /// Its stem in each language that it may be in.
    terms: Vec<Term>,
    is_grammar: bool,
}

/// For each keyword that a memory has: its index in the query, and its BM25 term weight.
pub type Matches = Vec<(usize, f32)>;

pub struct Keywords {
    pub all: Vec<Keyword>,
    /// The language of the query.
    pub language: Language,
    average_length: f32,
}

impl Keywords {
    /// The query's keywords. Their IDF is computed over the kinds of memory that pass the filter.
    pub fn new(query: &str, filter: &Filter) -> Result<Self> {
        let is_english = Language::of(query) == Language::ENGLISH;
        let spoken = if is_english { Vec::new() } else { filter.index.languages()? };
        let language = Language::among(query, &spoken);
        let (words, kinds) = (text::sought(query, language, &spoken), filter.kinds());
        let terms = |it: &Sought| -> Vec<Term> {
            std::iter::once(&it.term).chain(&it.variants).map(|it| Term::word(it)).collect()
        };
        let spans = (words.iter().flat_map(terms))
            .flat_map(|term| kinds.iter().map(move |&it| Span::of(term.posted(it))));
        let counts = filter.index.count(&spans.collect::<Vec<_>>())?;
        let mut counts = counts.chunks(kinds.len()).map(|it| it.iter().sum());
        let most = |it: &Sought| counts.by_ref().take(1 + it.variants.len()).max().unwrap_or(0);
        let frequencies: Vec<u64> = words.iter().map(most).collect();
        let sizes = kinds.iter().map(|&kind| filter.index.head.sizes[kind as usize]);
        let cards: f32 = sizes.clone().map(|size| size.cards as f32).sum();
        let length: f32 = sizes.map(|size| size.keywords as f32).sum();
        let idf = |frequency: u64| {
            (1.0 + (cards - frequency as f32 + 0.5) / (frequency as f32 + 0.5)).ln()
        };
        let total: f32 = frequencies.iter().copied().map(idf).sum();
        let keyword = |(word, frequency): (Sought, u64)| Keyword {
            terms: terms(&word),
            is_grammar: word.is_grammar,
            text: word.term,
            frequency,
            weight: idf(frequency) / total,
            is_common: frequency as f32 > (cards / 5.0).max(20.0),
        };
        let all = words.into_iter().zip(frequencies).map(keyword).collect();
        Ok(Self { all, language, average_length: (length / cards).max(1.0) })
    }

    fn strength(&self, count: u8, length: u16) -> f32 {
        let length = f32::from(length) / self.average_length;
        // `f32::min` handles NaN, which costs a function call in WebAssembly.
        let length = if length < LONGEST { length } else { LONGEST };
        let count = f32::from(count);
        count * (K1 + 1.0) / (count + K1 * (1.0 - B + B * length))
    }

    pub fn matches(&self, card: &Card) -> Matches {
        let strength = |keyword: &Keyword| {
            let count = keyword.terms.iter().filter_map(|&term| card.count(term)).max()?;
            Some(self.strength(count, card.length))
        };
        self.all.iter().enumerate().filter_map(|(at, it)| Some((at, strength(it)?))).collect()
    }

    pub fn score(&self, matches: &[(usize, f32)]) -> f32 {
        matches.iter().fold(0.0, |sum, &(at, strength)| sum + self.all[at].weight * strength)
    }

    /// The weight of the keywords that match, however long the text is.
    pub fn share(&self, matches: &Matches) -> f32 {
        matches.iter().map(|&(at, _)| self.all[at].weight).sum()
    }

    /// The unweighted share of the keywords that match. Grammar words count only if the query has
    /// nothing else.
    pub fn coverage(&self, matches: &Matches) -> f32 {
        let has_content = self.all.iter().any(|it| !it.is_grammar);
        let counts = |it: &&Keyword| !has_content || !it.is_grammar;
        let matched = matches.iter().map(|&(at, _)| &self.all[at]).filter(counts);
        matched.count() as f32 / self.all.iter().filter(counts).count().max(1) as f32
    }

    /// Up to `size` current memories and as many others, each with its score.
    pub fn best(&self, filter: &Filter, size: usize) -> Result<Vec<(f32, Place)>> {
        let has_rare = self.all.iter().any(|keyword| (1..=LONG_LIST).contains(&keyword.frequency));
        let gathering = self.all.iter().filter(|it| !has_rare || it.frequency <= LONG_LIST);
        let kinds = filter.kinds();
        let gathering: Vec<(&Keyword, Span)> = gathering
            .flat_map(|it| it.terms.iter().map(move |term| (it, term)))
            .flat_map(|(it, term)| kinds.iter().map(move |&kind| (it, Span::of(term.posted(kind)))))
            .collect();
        let spans: Vec<_> = gathering.iter().map(|&(_, span)| (span, Way::Down)).collect();
        let (may_pass, mut scores) = (filter.sieve()?, Vec::<(Seq, f32)>::new());
        let (index, wanted) = (filter.index, filter.index.tuning.postings);
        for ((keyword, span), mut postings) in
            gathering.into_iter().zip(index.read(&spans, wanted)?)
        {
            // The filter may turn down the newest, and then older ones take their place.
            let rest = postings.get(wanted - 1).map(Item::position);
            let rest = rest.map(|last| span.beyond(last, Way::Down));
            let mut older = Walk::new(index, rest.as_slice(), Way::Down, wanted);
            postings.retain(|it| may_pass(it.seq()));
            while postings.len() < wanted
                && let Some(batch) = older.next_batch()?
            {
                postings.extend(batch.into_iter().filter(|it| may_pass(it.seq())));
            }
            let score = |it: &Item| (it.seq(), keyword.weight * self.strength(it.count, it.length));
            scores.extend(postings.iter().rev().map(score));
        }
        scores.sort_by_key(|&(seq, _)| seq);
        let sum = |run: &[(Seq, f32)]| (run.iter().map(|it| it.1).sum::<f32>().to_bits(), run[0].0);
        // Positive floats sort in the same order as their bits.
        let mut waiting: BinaryHeap<_> = scores.chunk_by(|a, b| a.0 == b.0).map(sum).collect();
        let ranked = std::iter::from_fn(|| waiting.pop()).map(|(_, seq)| seq);
        let mut best = Best::new(filter, &|_| true, size);
        best.consider(ranked, size, |place| Some(self.score(&self.matches(&place.card))))?;
        Ok(best.finish())
    }
}
