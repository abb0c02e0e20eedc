//! Making an added model's cosines comparable with the built-in model's.
//!
//! Models differ in where their vectors lie: one gives unrelated texts a cosine of 0, and another
//! 0.75. So an added model's vectors are centred, and its cosines are scaled until sample questions
//! score as they do with the built-in model, with their answers and with the other samples. Every
//! floor then holds for it too.

mod samples;

use std::ops::Range;

use samples::SAMPLES;

use crate::description::{Description, Scale};
use crate::host::{Model, Role, Windows};
use crate::text;

/// This many samples are used to find the centres. The rest are used to find the scale.
const CENTRING: usize = 24;
/// The largest slope of the scale. Without it, a model that can hardly tell the samples apart would
/// have its noise magnified.
const STEEPEST: f32 = 2.5;

pub struct Calibrated {
    model: Box<dyn Model>,
    description: Description,
    /// The mean vector of the sample queries, and that of the sample memories.
    centres: [Vec<f32>; 2],
}

impl Calibrated {
    pub fn new(model: Box<dyn Model>, built_in: &dyn Model) -> Result<Self, String> {
        let centres = embed_samples(&*model, 0..CENTRING, &|_| false)?.map(|all| {
            let mean = |at: usize| all.iter().map(|it| it[at]).sum::<f32>() / all.len() as f32;
            (0..all[0].len()).map(mean).collect::<Vec<_>>()
        });
        let description =
            Description { dimensions: centres[0].len(), ..model.description().clone() };
        let mut calibrated = Self { model, description, centres };
        let (own, wanted) = (cosines(&calibrated)?, cosines(built_in)?);
        if !(own.related + own.unrelated).is_finite() {
            return Err("its vectors are not numbers, or are the same for every text".into());
        }
        let spread = |it: &Cosines| (it.related - it.unrelated).max(f32::EPSILON);
        let slope = (spread(&wanted) / spread(&own)).min(STEEPEST);
        let offset = wanted.unrelated - slope * own.unrelated;
        calibrated.description.scale = Scale { slope, offset };
        Ok(calibrated)
    }
}

impl Model for Calibrated {
    fn description(&self) -> &Description {
        &self.description
    }

    /// Mutes no words, because the words to mute were chosen for the built-in model.
    fn embed(
        &self,
        text: &str,
        role: Role,
        _: &dyn Fn(&str) -> bool,
        wanted: Range<usize>,
    ) -> Result<Windows, String> {
        let mut windows = self.model.embed(text, role, &|_| false, wanted)?;
        for vector in windows.vectors.iter_mut().filter(|_| role != Role::Plain) {
            let centre = &self.centres[usize::from(role == Role::Memory)];
            vector.iter_mut().zip(centre).for_each(|(x, centre)| *x -= centre);
            let length = dot(vector, vector).sqrt();
            vector.iter_mut().for_each(|x| *x /= length);
        }
        Ok(windows)
    }
}

/// The mean cosine of a question with its own answer, and with the other questions' answers.
struct Cosines {
    related: f32,
    unrelated: f32,
}

fn cosines(model: &dyn Model) -> Result<Cosines, String> {
    let [questions, answers] = embed_samples(model, CENTRING..SAMPLES.len(), &text::is_stop_word)?;
    let count = questions.len() as f32;
    let own: f32 = questions.iter().zip(&answers).map(|(a, b)| dot(a, b)).sum();
    let all: f32 = questions.iter().flat_map(|a| answers.iter().map(|b| dot(a, b))).sum();
    Ok(Cosines { related: own / count, unrelated: (all - own) / (count * (count - 1.0)) })
}

/// The vectors of the questions, and of the answers.
fn embed_samples(
    model: &dyn Model,
    samples: Range<usize>,
    muted: &dyn Fn(&str) -> bool,
) -> Result<[Vec<Vec<f32>>; 2], String> {
    let (mut questions, mut answers) = (Vec::new(), Vec::new());
    for (question, answer) in &SAMPLES[samples] {
        questions.extend(model.embed(question, Role::Query, muted, 0..1)?.vectors);
        answers.extend(model.embed(answer, Role::Memory, muted, 0..1)?.vectors);
    }
    Ok([questions, answers])
}

fn dot(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}
