//! Which part of a long text matched.

use super::query::Query;
use super::score::Candidate;
use crate::host::{Host, Model};
use crate::record::Record;
use crate::text;

/// Keywords within this many bytes of each other count together.
const SPAN: usize = 300;
/// If the matching keywords are a smaller share of the query than this, the nearest window locates
/// the match instead.
const TELLING_SHARE: f32 = 0.25;

/// The offset of the best match in the record's text.
pub fn focus(record: &Record, hit: &Candidate, query: &Query, host: &Host) -> usize {
    if record.text.len() < SPAN / 3 {
        return 0;
    }
    let keywords = hit.matches.iter().map(|&(at, _)| &query.keywords.all[at]);
    let keywords: Vec<_> = keywords.map(|keyword| (&*keyword.text, keyword.weight)).collect();
    match densest(&record.text, &keywords) {
        Some((at, share)) if share >= TELLING_SHARE || hit.nearest.is_none() => at,
        _ => nearest_window(record, hit, host),
    }
}

/// The approximate offset of the text's window that is nearest in meaning.
pub fn nearest_window(record: &Record, hit: &Candidate, host: &Host) -> usize {
    let Some((nearest, vectors)) =
        hit.nearest.and_then(|it| Some((it, hit.place.made_by(it.model)?)))
    else {
        return 0;
    };
    let model = host.models().map(Model::description).find(|it| it.id() == nearest.model);
    let key = record.key.as_deref().zip(model).and_then(|(key, it)| text::readable(key, it));
    let windows = vectors.all.len().saturating_sub(key.is_some().into());
    let window = if nearest.at < windows { nearest.at } else { 0 };
    let windows = windows.saturating_add(vectors.lacking.len());
    record.text.floor_char_boundary(record.text.len() * window / windows.max(1))
}

/// Finds the span whose distinct keywords weigh the most. Returns the offset of its heaviest
/// keyword, and the span's weight.
pub fn densest(text: &str, keywords: &[(&str, f32)]) -> Option<(usize, f32)> {
    let terms: Vec<&str> = keywords.iter().map(|&(term, _)| term).collect();
    let found = text::occurrences(text, &terms);
    let weight = |keyword: usize| keywords[keyword].1;
    let (mut counts, mut sum, mut first) = (vec![0; keywords.len()], 0.0, 0);
    let mut best = (0.0, 0..0);
    for (last, &(offset, keyword)) in found.iter().enumerate() {
        counts[keyword] += 1;
        sum += if counts[keyword] == 1 { weight(keyword) } else { 0.0 };
        while found[first].0 + SPAN < offset {
            let left = found[first].1;
            counts[left] -= 1;
            sum -= if counts[left] == 0 { weight(left) } else { 0.0 };
            first += 1;
        }
        // The margin keeps rounding from preferring a later span that is no better.
        if sum > best.0 + 1e-4 {
            best = (sum, first..last + 1);
        }
    }
    let heaviest = found[best.1].iter().rev().max_by(|a, b| weight(a.1).total_cmp(&weight(b.1)))?;
    Some((heaviest.0, best.0))
}

/// About `room` bytes around `focus`, in whole words where it can, with `…` for what is left out.
pub fn excerpt(text: &str, focus: usize, room: usize) -> String {
    let start = focus.saturating_sub(room / 3).min(text.len().saturating_sub(room));
    let (start, end) = (text.floor_char_boundary(start), text.floor_char_boundary(start + room));
    let focus = text.floor_char_boundary(focus).clamp(start, end);
    let pause = char::is_whitespace;
    let start = text[start..focus].find(pause).filter(|_| start > 0).map_or(start, |at| start + at);
    let end =
        text[focus..end].rfind(pause).filter(|_| end < text.len()).map_or(end, |at| focus + at);
    let mark = |is_cut: bool| if is_cut { "…" } else { "" };
    [mark(start > 0), text[start..end].trim(), mark(end < text.len())].concat()
}
