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

/// The facts that may say the same as `text`, or the opposite, most alike first.
pub fn alike(tx: &mut Transaction, text: &str, reach: Reach) -> Result<Vec<(Rc<Card>, f32)>> {
    let filter = &Filter::new(tx.index, tx.view(), reach).only_facts();
    let query = &Meaning::of_text(tx, text)?;
    let mut alike = if query.is_blank() {
        Keywords::new(&text[..text.floor_char_boundary(1024)], filter)?.best(filter, CONSIDERED)?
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

/// The similarity of two stored memories. `None` if no model has embedded both.
pub fn likeness(host: &Host, a: &Place, b: &Place) -> Option<f32> {
    Meaning::of_place(host, a).likeness(b)
}
