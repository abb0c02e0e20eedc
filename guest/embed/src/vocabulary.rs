//! Text to tokens, by a model's `tokenizer.json`.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::value::RawValue;
use tokenizers::{
    NormalizedString, Normalizer, OffsetReferential, OffsetType, PreTokenizedString, PreTokenizer,
    Tokenizer,
};
use tract_onnx::tract_core::internal::{
    TractError, TractErrorContext, TractResult, bail, format_err,
};

use crate::unigram::Unigram;

const NO_PIECES: &str = r#"{"type": "WordLevel", "vocab": {}, "unk_token": ""}"#;

pub struct Vocabulary {
    tokenizer: Tokenizer,
    /// If present, it replaces the tokenizer's own model.
    unigram: Option<Unigram>,
    /// The tokens that open a text and close it.
    pub ends: (i64, i64),
}

#[derive(Deserialize)]
struct Outline {
    model: Kind,
    #[serde(default)]
    added_tokens: Vec<Added>,
}

#[derive(Deserialize)]
struct Kind {
    r#type: Option<String>,
    /// Older files have no type, and only a Unigram model has this.
    unk_id: Option<u32>,
}

#[derive(Deserialize)]
struct Added {
    id: u32,
    special: bool,
}

fn failed(error: tokenizers::Error) -> TractError {
    format_err!(error)
}

impl Vocabulary {
    pub fn load(json: &[u8]) -> TractResult<Self> {
        let (mut tokenizer, unigram) =
            Self::parse(json).context("its tokenizer.json cannot be used")?;
        // Published tokenizer files pad and truncate every text, so turn both off.
        tokenizer.with_padding(None).with_truncation(None).map_err(failed)?;
        // A "[SEP]" in a user's text is ordinary text, not a special token.
        tokenizer.set_encode_special_tokens(true);
        let &[start, end] = tokenizer.encode("", true).map_err(failed)?.get_ids() else {
            bail!(
                "its tokenizer does not open and close a text with one token each, as BERT's does"
            );
        };
        Ok(Self { tokenizer, unigram, ends: (start.into(), end.into()) })
    }

    fn parse(json: &[u8]) -> TractResult<(Tokenizer, Option<Unigram>)> {
        let Outline { model, added_tokens } = serde_json::from_slice(json)?;
        if model.r#type.as_deref() != Some("Unigram") && model.unk_id.is_none() {
            return Ok((Tokenizer::from_bytes(json).map_err(failed)?, None));
        }
        let mut parts: BTreeMap<&str, &RawValue> = serde_json::from_slice(json)?;
        parts.remove("added_tokens");
        let model = parts.insert("model", serde_json::from_str(NO_PIECES)?).context("no model")?;
        let special: Vec<u32> =
            added_tokens.iter().filter(|it| it.special).map(|it| it.id).collect();
        let rest = Tokenizer::from_bytes(serde_json::to_vec(&parts)?).map_err(failed)?;
        Ok((rest, Some(Unigram::load(model.get(), &special)?)))
    }

    pub fn tokens(&self, text: &str) -> TractResult<Vec<i64>> {
        let Some(unigram) = &self.unigram else {
            let encoding = self.tokenizer.encode_fast(text, false).map_err(failed)?;
            return Ok(encoding.get_ids().iter().copied().map(i64::from).collect());
        };
        let mut normalised = NormalizedString::from(text);
        if let Some(normaliser) = self.tokenizer.get_normalizer() {
            normaliser.normalize(&mut normalised).map_err(failed)?;
        }
        let mut words = PreTokenizedString::from(normalised);
        if let Some(splitter) = self.tokenizer.get_pre_tokenizer() {
            splitter.pre_tokenize(&mut words).map_err(failed)?;
        }
        let words = words.get_splits(OffsetReferential::Normalized, OffsetType::None);
        Ok(words.into_iter().flat_map(|(word, ..)| unigram.cut(word)).map(i64::from).collect())
    }

    /// Each token, and whether its word counts in the mean. With a Unigram vocabulary, all do.
    pub fn marked_tokens(
        &self,
        text: &str,
        muted: &dyn Fn(&str) -> bool,
    ) -> TractResult<Vec<(i64, bool)>> {
        if self.unigram.is_some() {
            return Ok(self.tokens(text)?.into_iter().map(|id| (id, true)).collect());
        }
        let encoding = self.tokenizer.encode(text, false).map_err(failed)?;
        let (ids, offsets) = (encoding.get_ids(), encoding.get_offsets());
        let (mut tokens, mut any_word) = (Vec::with_capacity(ids.len()), false);
        for pieces in encoding.get_word_ids().chunk_by(|a, b| a == b) {
            let (first, end) = (tokens.len(), tokens.len() + pieces.len());
            let word = text.get(offsets[first].0..offsets[end - 1].1).unwrap_or_default();
            let pooled = !muted(word);
            any_word |= pooled && word.contains(char::is_alphanumeric);
            tokens.extend(ids[first..end].iter().map(|&id| (i64::from(id), pooled)));
        }
        tokens.iter_mut().for_each(|(_, pooled)| *pooled |= !any_word);
        Ok(tokens)
    }
}
