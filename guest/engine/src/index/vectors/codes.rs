//! A list of codes, and how they are compared and divided.

use serde::{Deserialize, Serialize};
use zerocopy::FromBytes;
use zerocopy::little_endian::U64;

use crate::index::cache::Weighed;
use crate::keys::Seq;
use crate::vector::Vector;

/// The rounds of 2-means when a list is split. It has mostly converged by then.
const ROUNDS: usize = 6;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Codes {
    /// A code's length, at 64 signs a word.
    words: u16,
    /// For each code, its record's position and then its words. A set bit is a positive value.
    #[serde(with = "serde_bytes")]
    bytes: Vec<u8>,
}

impl Codes {
    fn rows(&self) -> impl ExactSizeIterator<Item = &[U64]> {
        let words = <[U64]>::ref_from_bytes(&self.bytes).unwrap_or_default();
        words.chunks_exact(usize::from(self.words) + 1)
    }

    fn of_rows<'a>(&self, rows: impl Iterator<Item = &'a [U64]>) -> Self {
        let bytes = rows.flatten().flat_map(|word| word.to_bytes()).collect();
        Self { words: self.words, bytes }
    }

    pub fn len(&self) -> usize {
        self.rows().len()
    }

    pub fn seqs(&self) -> impl Iterator<Item = Seq> {
        self.rows().map(|row| row[0].get())
    }

    pub fn push(&mut self, seq: Seq, vector: &Vector) {
        let mut signs = bits(vector.values(), |value| value > 0);
        if self.bytes.is_empty() {
            self.words = signs.len().try_into().unwrap_or(u16::MAX);
        }
        signs.resize(self.words.into(), 0);
        self.bytes.extend(std::iter::once(seq).chain(signs).flat_map(u64::to_le_bytes));
    }

    pub fn without(&self, is_gone: impl Fn(Seq) -> bool) -> Self {
        self.of_rows(self.rows().filter(|row| !is_gone(row[0].get())))
    }

    /// Each code, as a vector that has its signs.
    pub fn vectors(&self, dimensions: usize) -> impl Iterator<Item = (Seq, Vector)> {
        self.rows().map(move |row| (row[0].get(), Vector::round(&direction(&[row], dimensions))))
    }

    /// The centroid is computed from the present codes alone, so it keeps no trace of an erased
    /// one.
    pub fn centroid(&self, dimensions: usize) -> Vector {
        Vector::round(&direction(&self.rows().collect::<Vec<_>>(), dimensions))
    }

    /// Splits the list into two clusters, each with at least a quarter of the codes.
    pub fn halves(&self, dimensions: usize) -> [Self; 2] {
        let mut rows: Vec<&[U64]> = self.rows().collect();
        let (quarter, mut cut) = (rows.len().div_ceil(4), rows.len() / 2);
        let mut towards = direction(&rows[..rows.len().min(1)], dimensions);
        for round in 0..ROUNDS {
            let probe = Probe::new(&Vector::round(&towards));
            rows.sort_by_cached_key(|row| probe.distance(&row[1..]));
            if round > 0 {
                let nearer =
                    rows.partition_point(|row| probe.distance(&row[1..]) < probe.half_way());
                cut = nearer.max(quarter).min(rows.len() - quarter);
            }
            let [near, far] = [&rows[..cut], &rows[cut..]].map(|rows| direction(rows, dimensions));
            towards = near.iter().zip(far).map(|(near, far)| near - far).collect();
        }
        [&rows[..cut], &rows[cut..]].map(|rows| self.of_rows(rows.iter().copied()))
    }
}

impl Weighed for Codes {
    fn weight(&self) -> usize {
        self.bytes.len()
    }
}

fn bits(values: &[i8], is_set: impl Fn(i8) -> bool) -> Vec<u64> {
    let word = |values: &[i8]| values.iter().rfold(0, |word, &x| word << 1 | u64::from(is_set(x)));
    values.chunks(64).map(word).collect()
}

/// The unit vector along the sum of these codes, with each sign taken as 1 or -1.
fn direction(rows: &[&[U64]], dimensions: usize) -> Vec<f32> {
    let mut positive = vec![0u32; dimensions];
    for row in rows {
        for (counts, word) in positive.chunks_mut(64).zip(&row[1..]) {
            let word = word.get();
            counts.iter_mut().zip(0..).for_each(|(count, bit)| *count += (word >> bit) as u32 & 1);
        }
    }
    let sum: Vec<f32> = positive.iter().map(|&it| 2.0 * it as f32 - rows.len() as f32).collect();
    let length = sum.iter().map(|x| x * x).sum::<f32>().sqrt().max(1e-10);
    sum.into_iter().map(|x| x / length).collect()
}

/// A query, ready to be compared with codes. Each sign that differs is weighted by the size of the
/// query's value there, rounded to three bits. That ranks far better than Hamming distance.
pub struct Probe(Vec<[u64; 4]>);

impl Probe {
    pub fn new(query: &Vector) -> Self {
        let size = |value: i8| (u32::from(value.unsigned_abs()) * 7 + 63) / 127;
        let signs = bits(query.values(), |value| value > 0);
        let [ones, twos, fours] = [1, 2, 4].map(|bit| bits(query.values(), |x| size(x) & bit != 0));
        Self((0..signs.len()).map(|at| [signs[at], ones[at], twos[at], fours[at]]).collect())
    }

    fn weigh(differing: u64, [_, ones, twos, fours]: &[u64; 4]) -> u32 {
        let count = |bits: &u64| (differing & bits).count_ones();
        count(ones) + 2 * count(twos) + 4 * count(fours)
    }

    fn distance(&self, code: &[U64]) -> u32 {
        self.0.iter().zip(code).map(|(own, word)| Self::weigh(word.get() ^ own[0], own)).sum()
    }

    /// The distance of a code at a right angle to the query.
    fn half_way(&self) -> u32 {
        self.0.iter().map(|own| Self::weigh(!0, own)).sum::<u32>() / 2
    }

    /// Each code's distance and record. The nearer a vector, the smaller that tends to be.
    pub fn measure(&self, codes: &Codes) -> impl Iterator<Item = (u32, Seq)> {
        codes.rows().map(|row| (self.distance(&row[1..]), row[0].get()))
    }
}
