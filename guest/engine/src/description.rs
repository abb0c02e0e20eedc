//! What the engine must know of an embedding model. `models/manifest.json` has the values.

use serde::Deserialize;

use crate::model_id::ModelId;

#[derive(Clone, Deserialize)]
pub struct Description {
    /// What people call it.
    pub name: String,
    /// Names the source weights, pooling and windowing. Vectors are compared only if their models
    /// have the same identity.
    pub identity: String,
    /// For an added model, calibration finds this and `scale`.
    #[serde(default)]
    pub dimensions: usize,
    /// The letters that it reads, as ranges of characters with both ends included.
    pub alphabet: Vec<(char, char)>,
    pub say: Say,
    #[serde(default)]
    pub scale: Scale,
    /// Only the built-in model has floors, as the other models' cosines are scaled to match its
    /// own.
    #[serde(default)]
    pub floors: Floors,
    /// Whether every namespace uses the model without having to add it.
    #[serde(default)]
    pub is_always_used: bool,
}

/// A model's weight relative to the other models, by the languages of the two texts compared.
#[derive(Clone, Copy, Deserialize)]
pub struct Say {
    /// Both are English.
    pub english: f32,
    /// One of them is not.
    pub foreign: f32,
    /// One is too short to tell.
    pub unsure: f32,
    /// Use the model only to compare a query with a memory that is part of a thread.
    #[serde(default)]
    pub only_threads: bool,
    /// The cosine that the model gives two texts merely for sharing a language that it does not
    /// know.
    #[serde(default)]
    pub same_language: f32,
}

/// Maps a model's cosine to the one that the built-in model would give equally similar texts.
#[derive(Clone, Copy, Deserialize)]
pub struct Scale {
    pub slope: f32,
    pub offset: f32,
}

impl Scale {
    /// Above this result the line bends, so that only equal texts get 1.
    const BEND: f32 = 0.6;

    pub(crate) fn apply(self, cosine: f32) -> f32 {
        let (straight, bend) =
            (cosine * self.slope + self.offset, (Self::BEND - self.offset) / self.slope);
        if cosine <= bend || bend >= 1.0 {
            return straight;
        }
        Self::BEND + (1.0 - Self::BEND) * (cosine - bend) / (1.0 - bend)
    }
}

impl Default for Scale {
    fn default() -> Self {
        Self { slope: 1.0, offset: 0.0 }
    }
}

/// Thresholds: the lowest cosines at which a memory counts as related.
#[derive(Clone, Default, Deserialize)]
pub struct Floors {
    /// For a match to a query. It is low, as a true answer can have a cosine of 0.17.
    pub asked: f32,
    /// For a match to the query of a `context`, whose caller did not ask for memories.
    pub unasked: f32,
    /// For the best match to a user's prompt. If none reaches it, the prompt gets nothing.
    pub prompt: f32,
    /// For the sum of that match's strength and the other signs that a prompt needs memories.
    pub need: f32,
    /// For a later memory's similarity to that best match, which it may update.
    pub update: f32,
    /// The strength from which a fact is taken to answer a prompt, so that no turn is quoted.
    pub answered: f32,
    /// For a turn to be quoted. It is a margin above the prompt's similarity to prompts that need
    /// no memory.
    pub quote: f32,
    /// For two memories to be shown to a person for review.
    pub review: f32,
    /// For a match on a text that has only numbers and words such as "note".
    pub empty_text: f32,
    /// For a match on a text of one word and a number, which may be a fact, as `Room 14` is.
    pub numbered_text: f32,
    /// For a stored memory's similarity to a new one, which may repeat or contradict it.
    pub alike: f32,
}

impl Description {
    pub(crate) fn id(&self) -> ModelId {
        ModelId::new(&self.identity)
    }

    pub fn reads(&self, letter: char) -> bool {
        self.alphabet.iter().any(|&(first, last)| (first..=last).contains(&letter))
    }
}
