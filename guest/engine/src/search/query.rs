//! What a query asks for.

use super::dates::Period;
use super::filter::Filter;
use super::keywords::Keywords;
use super::score::Weights;
use crate::embeddings;
use crate::fault::Result;
use crate::host::Model;
use crate::index::Term;
use crate::text;
use crate::vector::Vector;

pub struct Query<'a> {
    /// `None` if the model cannot read it.
    pub vector: Option<Vector>,
    pub keywords: Keywords<'a>,
    /// Its first word that some memory starts with.
    pub subject: Option<Term>,
    pub period: Option<Period>,
    pub asks_when: bool,
    /// The query, as a key.
    pub key: Term,
}

impl<'a> Query<'a> {
    pub fn new(
        query: &str,
        filter: &Filter<'a>,
        model: &dyn Model,
        weights: &Weights,
    ) -> Result<Self> {
        let folded = text::fold(query);
        let words: Vec<&str> = text::words(&folded).collect();
        let keywords = Keywords::new(&folded, filter.index);

        let common: Vec<&str> = keywords
            .all
            .iter()
            .filter(|k| k.is_common && weights.mutes_common_words)
            .map(|k| &*k.text)
            .collect();
        let is_common =
            |word: &str| !common.is_empty() && common.contains(&&*text::stem(&text::fold(word)));
        let windows =
            embeddings::embed(model, query, &|word| text::is_stop_word(word) || is_common(word))?;

        let mut subjects =
            words.iter().filter(|word| !text::is_stop_word(word)).map(|word| Term::subject(word));
        Ok(Self {
            vector: Vector::centre(&windows),
            subject: subjects.find(|&subject| filter.index.frequency(subject) > 0),
            period: Period::named(&words, filter.view.at().date()),
            asks_when: text::asks_when(&words),
            key: Term::key(query),
            keywords,
        })
    }
}
