//! What the tree holds for a card.

use super::card::{Card, Flag};
use super::term::Term;
use super::tree::Item;
use crate::instant::Instant;
use crate::memory::Status;
use crate::record::{Life, View};

pub fn items(card: &Card) -> Vec<Item> {
    let (seq, life) = (card.seq, &card.life);
    let plain = |term| Item::new(term, 0, seq);
    let timed = |term, at: Instant| Item::new(term, at.0, seq);

    let mut items = vec![plain(Term::STORED), Item::new(Term::IDS, card.id.start(), seq)];
    items.extend(card.lookups.iter().copied().map(plain));
    if card.is(Flag::SetAside) {
        items.push(plain(Term::SET_ASIDE));
        // A damaged record can be erased when it expires, but it cannot be settled.
        items.extend(life.expires_at.map(|at| timed(Term::DUE, at)));
        return items;
    }
    let posting = |&(term, count): &(Term, u8)| Item {
        count,
        length: card.length,
        ..plain(term.posted(card.kind()))
    };
    items.extend(card.keywords.iter().map(posting));
    let finished = card.models.iter().filter(|&&model| card.is_embedded_by(model));
    items.extend(finished.map(|&model| plain(Term::embedded(model))));
    let language = Item::new(Term::FOREIGN, card.language.number(), seq);
    items.extend(card.language.is_foreign().then_some(language));
    items.extend(life.due().map(|at| timed(Term::DUE, at)));
    items.push(timed(Term::HAPPENED, card.event_at.unwrap_or(life.recorded_at)));

    let mut labels =
        vec![Term::RECORDED, Term::in_scope(card.scope), Term::in_category(card.category)];
    if card.has_key() && !life.settled {
        labels.extend(labels.clone().into_iter().map(Term::keyed));
    }
    labels.extend([Term::RECORDED, Term::in_scope(card.scope)].map(|it| it.of_kind(card.kind())));
    if card.thread != Term::NONE {
        labels.push(Term::in_thread(card.thread));
        items.push(plain(Term::turns(card.thread, card.scope)));
    }
    labels.extend(card.is(Flag::Correction).then_some(Term::CORRECTIONS));
    labels.extend(card.is(Flag::Pinned).then_some(Term::PINNED));
    labels.extend(&card.tags);
    items.extend(labels.into_iter().map(|label| timed(label, life.recorded_at)));

    let group = Term::group(card.scope, card.category);
    for (status, from, to) in statuses(life) {
        let is_current = status == Status::Current;
        for among in std::iter::once(Term::STORED).chain(is_current.then_some(group)) {
            items.push(timed(Term::enters(status, among), from));
            items.extend(to.map(|to| timed(Term::leaves(status, among), to)));
        }
        items.extend(is_current.then(|| Item::new(Term::GROUPS, group.0.cast_signed(), seq)));
    }
    items
}

/// Each status that the record has over time, with its start and end. The count of a status is then
/// the records that have entered it less those that have left, so it needs no write as time passes
/// or the clock goes back.
fn statuses(life: &Life) -> Vec<(Status, Instant, Option<Instant>)> {
    let turns = [life.validity.from, life.validity.to, life.superseded_at, life.expires_at];
    let mut turns: Vec<Instant> = turns.into_iter().flatten().chain([Instant(i64::MIN)]).collect();
    turns.sort();
    let status = |at| life.is_kept(at).then(|| life.status(View::present(at)));
    turns.dedup_by_key(|at| status(*at));
    let stretch = |(n, &from)| Some((status(from)?, from, turns.get(n + 1).copied()));
    turns.iter().enumerate().filter_map(stretch).collect()
}
