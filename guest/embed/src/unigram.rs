//! Cutting words into the likeliest pieces of a Unigram vocabulary.
//!
//! The `tokenizers` crate keeps these in a tree of hash maps, which takes 250 MB for a multilingual
//! model. A sorted table takes 6, and a text touches only a few of its pages.

use std::borrow::Cow;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

/// A character that is in no piece scores this much below the rarest piece.
const UNKNOWN_PENALTY: f64 = 10.0;

/// The `model` of a `tokenizer.json`.
#[derive(Deserialize)]
struct Published<'a> {
    unk_id: Option<u32>,
    #[serde(default)]
    byte_fallback: bool,
    #[serde(borrow)]
    vocab: Vec<(Cow<'a, str>, f32)>,
}

struct Piece {
    /// Where it is in `text`.
    start: u32,
    end: u32,
    id: u32,
    score: f32,
}

pub struct Unigram {
    text: Vec<u8>,
    /// In the order of their bytes.
    pieces: Vec<Piece>,
    unknown: (u32, f64),
}

impl Unigram {
    /// The pieces that are `special` are left out, so that no text is cut into one.
    pub fn load(json: &str, special: &[u32]) -> Result<Self> {
        let Published { unk_id, byte_fallback, vocab } = serde_json::from_str(json)?;
        ensure!(!byte_fallback, "its tokenizer falls back on bytes, which is not supported");
        let rarest = vocab.iter().map(|it| it.1).fold(0.0, f32::min);
        let unknown = unk_id.context("its tokenizer has no unknown token")?;
        let mut vocab: Vec<_> =
            vocab.into_iter().zip(0..).filter(|it| !special.contains(&it.1)).collect();
        vocab.sort_unstable_by(|a, b| a.0.0.cmp(&b.0.0));
        let mut text = Vec::new();
        let piece = |((piece, score), id): ((Cow<str>, f32), u32)| {
            let start = text.len() as u32;
            text.extend(piece.bytes());
            Piece { start, end: text.len() as u32, id, score }
        };
        let pieces = vocab.into_iter().map(piece).collect();
        Ok(Self { text, pieces, unknown: (unknown, f64::from(rarest) - UNKNOWN_PENALTY) })
    }

    /// Viterbi's algorithm. A run of unknown characters is one token.
    pub fn cut(&self, word: &str) -> Vec<u32> {
        // For each prefix length: the best score, where its last piece begins, and that piece's id.
        let mut best = vec![(f64::NEG_INFINITY, 0, 0); word.len() + 1];
        best[0].0 = 0.0;
        for (start, letter) in word.char_indices() {
            let mut has_letter = false;
            let mut offer = |length: usize, id: u32, score: f64| {
                let score = best[start].0 + score;
                if score > best[start + length].0 {
                    best[start + length] = (score, start, id);
                }
            };
            for (length, piece) in self.starts_of(&word.as_bytes()[start..]) {
                has_letter |= length == letter.len_utf8();
                offer(length, piece.id, piece.score.into());
            }
            if !has_letter {
                offer(letter.len_utf8(), self.unknown.0, self.unknown.1);
            }
        }
        let (mut ids, mut end) = (Vec::new(), word.len());
        while end > 0 {
            ids.push(best[end].2);
            end = best[end].1;
        }
        ids.reverse();
        ids.dedup_by(|a, b| a == b && *a == self.unknown.0);
        ids
    }

    /// The pieces that these bytes start with, each with its length.
    fn starts_of<'a>(&'a self, bytes: &'a [u8]) -> impl Iterator<Item = (usize, &'a Piece)> {
        let mut alike = &self.pieces[..];
        let narrow = move |(at, byte): (usize, &u8)| {
            let own = |it: &Piece| self.text[it.start as usize..it.end as usize].get(at);
            alike = &alike[alike.partition_point(|it| own(it) < Some(byte))..];
            alike = &alike[..alike.partition_point(|it| own(it) == Some(byte))];
            Some((at + 1, alike.first()?))
        };
        let shortest = bytes.iter().enumerate().map_while(narrow);
        shortest.filter(|(length, piece)| (piece.end - piece.start) as usize == *length)
    }
}
