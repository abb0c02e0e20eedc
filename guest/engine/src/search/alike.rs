//! What a memory may repeat or contradict.

use std::rc::Rc;

use super::best::better_first;
use super::filter::Filter;
use super::keywords::Keywords;
use super::meaning::Meaning;
use super::nearest::Nearest;
use crate::fault::Result;
use crate::host::Host;
use crate::index::{Card, Place};
use crate::memory::Status;
use crate::reach::Reach;
use crate::transaction::Transaction;

const CONSIDERED: usize = 20;
/// Only the start of a long text is compared by keyword.
const KEYWORD_BYTES: usize = 1024;

/// The facts that may say the same as `text`, or the opposite, most alike first.
pub fn alike(tx: &mut Transaction, text: &str, reach: Reach) -> Result<Vec<(Rc<Card>, f32)>> {
    let filter = &Filter::new(tx.index, tx.view(), reach).only_facts();
    let query = &Meaning::of_text(tx, text)?;
    let mut alike = if query.is_blank() {
        keywords_of(text, filter)?.best(filter, CONSIDERED)?
    } else {
        Nearest { query, filter, keep: &|_| true, size: CONSIDERED }.find()?
    };
    alike.retain(|&(likeness, _)| likeness >= tx.host.model.description().floors.alike);
    alike.sort_by(better_first);
    Ok(alike.into_iter().map(|(likeness, place)| (place.card, likeness.min(1.0))).collect())
}

/// Up to `most` current memories that are nearest to a stored one and pass `keep`, with their
/// cosines. The nearest is first.
pub fn akin(
    host: &Host,
    place: &Place,
    filter: &Filter,
    keep: &dyn Fn(&Card) -> bool,
    most: usize,
    floor: f32,
) -> Result<Vec<(f32, Place)>> {
    let query = &Meaning::of_place(host, place);
    // Apply `keep` after the search. It may reject nearly everything, and the search would then
    // read the whole store.
    let mut akin = Nearest { query, filter, keep: &|_| true, size: CONSIDERED }.find()?;
    akin.retain(|(cosine, other)| {
        *cosine >= floor && filter.admits(&other.card) == Some(Status::Current) && keep(&other.card)
    });
    akin.sort_by(better_first);
    Ok(akin.into_iter().take(most).map(|(cosine, other)| (cosine.min(1.0), other)).collect())
}

/// Like [`akin`], for the memories that no model can compare with the stored one, because one of the
/// two is queued or in another language. They have more than half of the keywords of its `text`.
pub fn akin_in_words(
    host: &Host,
    place: &Place,
    text: &str,
    filter: &Filter,
    most: usize,
) -> Result<Vec<(f32, Place)>> {
    let (meaning, keywords) = (Meaning::of_place(host, place), keywords_of(text, filter)?);
    let mut akin = keywords.best(filter, CONSIDERED)?;
    akin.retain(|(_, other)| {
        other.seq() != place.seq()
            && meaning.likeness(other).is_none()
            && keywords.coverage(&keywords.matches(&other.card)) > 0.5
    });
    akin.sort_by(better_first);
    akin.truncate(most);
    Ok(akin)
}

fn keywords_of(text: &str, filter: &Filter) -> Result<Keywords> {
    Keywords::new(&text[..text.floor_char_boundary(KEYWORD_BYTES)], filter)
}

/// The similarity of two stored memories. `None` if no model has embedded both.
pub fn likeness(host: &Host, a: &Place, b: &Place) -> Option<f32> {
    Meaning::of_place(host, a).likeness(b)
}
