//! A text's vectors in each of a namespace's models, and its similarity to a memory.
//!
//! That similarity, or *likeness*, is the mean of the models' scaled cosines, each weighted by how
//! well the model reads that pair of texts. With the built-in model alone, it is that model's
//! cosine.

use crate::description::{Say, Scale};
use crate::embeddings;
use crate::fault::Result;
use crate::host::{Host, Model};
use crate::index::{Card, Place};
use crate::keys::ModelId;
use crate::text::Language;
use crate::transaction::Transaction;
use crate::vector::Vector;

pub struct Meaning {
    language: Language,
    /// One for each model that can read the text.
    pub views: Vec<View>,
}

pub struct View {
    pub model: ModelId,
    pub vector: Vector,
    say: Say,
    scale: Scale,
}

/// The window of a memory that is nearest, according to the model with the greatest weight.
#[derive(Clone, Copy)]
pub struct Window {
    pub model: ModelId,
    pub at: usize,
}

impl View {
    fn new(model: &dyn Model, vector: Vector) -> Self {
        let it = model.description();
        Self { model: it.id(), vector, say: it.say, scale: it.scale }
    }

    /// The index and cosine of the memory's vector that is nearest to this one.
    fn nearest(&self, place: &Place) -> Option<(usize, f32)> {
        let cosines = place.vectors(self.model).iter().map(|it| self.vector.dot(it));
        cosines.enumerate().reduce(|a, b| if b.1 >= a.1 { b } else { a })
    }

    pub fn nearest_vector<'p>(&self, place: &'p Place) -> Option<&'p Vector> {
        match place.vectors(self.model) {
            [only] => Some(only),
            all => all.get(self.nearest(place)?.0),
        }
    }
}

impl Meaning {
    pub const NONE: Self = Self { language: Language::UNSURE, views: Vec::new() };

    pub fn of_query(
        tx: &Transaction,
        query: &str,
        language: Language,
        muted: &dyn Fn(&str) -> bool,
    ) -> Result<Self> {
        let mut views = Vec::new();
        for model in tx.index.readers(tx.host) {
            let it = model.description();
            let has_say = !language.is_foreign() || it.say.foreign > 0.0;
            if has_say && (!it.say.only_threads || tx.index.lists(it.id()) > 0) {
                let windows = embeddings::of_query(model, query, muted)?;
                views.extend(Vector::centre(&windows).map(|vector| View::new(model, vector)));
            }
        }
        Ok(Self { language, views })
    }

    /// The meaning of a memory that is about to be stored.
    pub fn of_text(tx: &mut Transaction, text: &str) -> Result<Self> {
        let mut views = Vec::new();
        for model in tx.index.readers(tx.host).into_iter().filter(compares_memories) {
            let centre = Vector::centre(tx.embeddings.of_text(model, text)?);
            views.extend(centre.map(|vector| View::new(model, vector)));
        }
        Ok(Self { language: Language::of(text), views })
    }

    /// The meaning of a stored memory's first window.
    pub fn of_place(host: &Host, place: &Place) -> Self {
        let view = |model: &dyn Model| {
            Some(View::new(model, place.vectors(model.description().id()).first()?.clone()))
        };
        let views = host.models().filter(compares_memories).filter_map(view).collect();
        Self { language: place.card.language, views }
    }

    /// Whether no model can read the text.
    pub fn is_blank(&self) -> bool {
        self.views.is_empty()
    }

    /// The similarity to the memory's nearest window. `None` if no model can read both.
    pub fn likeness(&self, place: &Place) -> Option<f32> {
        self.blend(&place.card, |view| view.vector.best_dot(place.vectors(view.model)))
    }

    pub fn likeness_to_start(&self, place: &Place) -> Option<f32> {
        self.blend(&place.card, |view| Some(view.vector.dot(place.vectors(view.model).first()?)))
    }

    pub fn nearest_window(&self, place: &Place) -> Option<Window> {
        let weight =
            |view: &View| self.weight(view, place.card.language, place.card.is_in_thread());
        let views = self.views.iter().filter(|it| !place.vectors(it.model).is_empty());
        let view =
            views.filter(|it| weight(it) > 0.0).max_by(|a, b| weight(a).total_cmp(&weight(b)))?;
        let at = if place.vectors(view.model).len() == 1 { 0 } else { view.nearest(place)?.0 };
        Some(Window { model: view.model, at })
    }

    /// The similarity to the nearest of the sample prompts that need no memory.
    pub fn idleness(&self, tx: &mut Transaction) -> Result<f32> {
        let mut cosines = Vec::new();
        for model in tx.host.models() {
            let id = model.description().id();
            if let Some(view) = self.views.iter().find(|view| view.model == id) {
                cosines.push((id, view.vector.best_dot(tx.embeddings.of_idle_prompts(model)?)));
            }
        }
        let cosine = |view: &View| cosines.iter().find(|it| it.0 == view.model)?.1;
        Ok(self.blend_for(Language::ENGLISH, false, cosine).unwrap_or(0.0))
    }

    /// Combines each model's `cosine` into one similarity to this memory.
    pub fn blend(&self, card: &Card, cosine: impl Fn(&View) -> Option<f32>) -> Option<f32> {
        self.blend_for(card.language, card.is_in_thread(), cosine)
    }

    fn blend_for(
        &self,
        other: Language,
        is_in_thread: bool,
        cosine: impl Fn(&View) -> Option<f32>,
    ) -> Option<f32> {
        let share_a_language = other.is_foreign() && other == self.language;
        let (mut sum, mut total) = (0.0, 0.0);
        for view in &self.views {
            let weight = self.weight(view, other, is_in_thread);
            if weight > 0.0
                && let Some(cosine) = cosine(view)
            {
                let scaled = view.scale.apply(cosine);
                let usual = if share_a_language { view.say.same_language } else { 0.0 };
                sum += weight * (scaled - usual) / (1.0 - usual);
                total += weight;
            }
        }
        (total > 0.0).then(|| (sum / total).clamp(-1.0, 1.0))
    }

    fn weight(&self, view: &View, other: Language, is_in_thread: bool) -> f32 {
        match (self.language, other) {
            _ if view.say.only_threads && !is_in_thread => 0.0,
            (Language::ENGLISH, Language::ENGLISH) => view.say.english,
            (own, other) if own.is_foreign() || other.is_foreign() => view.say.foreign,
            _ => view.say.unsure,
        }
    }
}

fn compares_memories(model: &&dyn Model) -> bool {
    !model.description().say.only_threads
}
