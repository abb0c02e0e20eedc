//! Finding the update of a fact that has no key. The later note often shares no words with the
//! question, but resembles the old fact.

use super::alike::akin;
use super::filter::Filter;
use super::meaning::Meaning;
use crate::fault::Result;
use crate::host::Host;
use crate::index::{Card, Place};
use crate::text;
use crate::transaction::Transaction;

/// What a word such as "now" or "moved" adds to a note's likeness.
const TELLS_OF_CHANGE: f32 = 0.15;

/// The later memory that most probably updates this one, if there is any.
pub fn of(
    tx: &mut Transaction,
    old: &Place,
    filter: &Filter,
    is_shown: &dyn Fn(&Card) -> bool,
) -> Result<Option<Place>> {
    let floor = tx.host.model.description().floors.update;
    let near = akin(tx.host, old, filter, &|_| true, usize::MAX, f32::MIN)?;
    let mut later = Vec::new();
    for (likeness, place @ Place { card, .. }) in &near {
        let is_shadowed = card.has_key() && card.key == old.card.key;
        if card.position() > old.card.position() && !is_shadowed && is_shown(card) {
            // If it is more like another earlier memory, it is probably about that one.
            let earlier = near.iter().filter(|(_, other)| other.card.position() < card.position());
            let meaning = Meaning::of_place(tx.host, place);
            let rivals = earlier.filter_map(|(_, other)| meaning.likeness_to_start(other));
            let rival = rivals.fold(*likeness, f32::max);
            later.push((2.0 * likeness - rival, place));
        }
    }
    later.retain(|(likeness, _)| likeness + TELLS_OF_CHANGE >= floor);
    for record in tx.records(later.iter().map(|(_, place)| place.seq()))? {
        if text::words(&text::fold(&record.text)).any(text::tells_of_change) {
            let own = later.iter_mut().filter(|(_, place)| place.seq() == record.seq);
            own.for_each(|(likeness, _)| *likeness += TELLS_OF_CHANGE);
        }
    }
    let best = later.into_iter().filter(|it| it.0 >= floor).max_by(|a, b| a.0.total_cmp(&b.0));
    Ok(best.map(|(_, place)| place.clone()))
}

/// Inserts `new` before the first older memory that it may update, or else at the end.
pub fn insert(places: &mut Vec<Place>, new: Place, host: &Host) {
    let (meaning, floor) = (Meaning::of_place(host, &new), host.model.description().floors.update);
    let is_updated = |old: &Place| {
        old.card.position() < new.card.position() && meaning.likeness_to_start(old) >= Some(floor)
    };
    places.insert(places.iter().position(is_updated).unwrap_or(places.len()), new);
}
