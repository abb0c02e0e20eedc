//! Vectors as they are stored and compared: a byte a dimension, and one scale.

use memorandum_kernels::dot;
use serde::{Deserialize, Serialize};
use zerocopy::{FromBytes, IntoBytes};

#[derive(Clone, Serialize, Deserialize)]
pub struct Vector {
    scale: f32,
    /// Signed values, stored as bytes.
    #[serde(with = "serde_bytes")]
    values: Box<[u8]>,
}

impl Vector {
    pub fn new(scale: f32, values: &[i8]) -> Self {
        Self { scale, values: values.as_bytes().into() }
    }

    pub fn round(values: &[f32]) -> Self {
        let scale = values.iter().fold(1e-20f32, |top, x| top.max(x.abs())) / 127.0;
        let round = |x: &f32| ((x / scale).round() as i8).cast_unsigned();
        Self { scale, values: values.iter().map(round).collect() }
    }

    pub fn values(&self) -> &[i8] {
        <[i8]>::ref_from_bytes(&self.values).unwrap_or_default()
    }

    /// The mean, which has unit length only if the vectors are all the same.
    pub fn mean<'a>(vectors: impl ExactSizeIterator<Item = &'a Self>) -> Self {
        let share = 1.0 / vectors.len() as f32;
        let mut sum = Vec::new();
        for vector in vectors {
            sum.resize(vector.values.len(), 0.0);
            let scale = vector.scale * share;
            sum.iter_mut().zip(vector.values()).for_each(|(sum, &x)| *sum += f32::from(x) * scale);
        }
        Self::round(&sum)
    }

    pub fn unit(mut self) -> Self {
        self.scale /= self.dot(&self).sqrt().max(1e-10);
        self
    }

    /// One unit vector for all the windows of a text.
    pub fn centre(windows: &[Self]) -> Option<Self> {
        (!windows.is_empty()).then(|| Self::mean(windows.iter()).unit())
    }

    pub fn dot(&self, other: &Self) -> f32 {
        let ((a, a_rest), (b, b_rest)) = (self.values().as_chunks(), other.values().as_chunks());
        let whole = a.iter().zip(b).map(|(a, b)| dot(a, b));
        let rest = a_rest.iter().zip(b_rest).map(|(&a, &b)| i32::from(a) * i32::from(b));
        whole.chain(rest).fold(0, i32::wrapping_add) as f32 * self.scale * other.scale
    }

    pub fn best_dot(&self, others: &[Self]) -> Option<f32> {
        others.iter().map(|other| self.dot(other)).reduce(|a, b| if b > a { b } else { a })
    }
}
