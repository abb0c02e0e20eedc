//! A query that is only a period, such as "what did I save today", lists that period.

use std::cmp::Reverse;
use std::rc::Rc;

use super::best::better_first;
use super::dates::{self, Period};
use super::keywords::Keywords;
use super::periods;
use super::pool::{Order, Search};
use super::query::Query;
use super::score::{Candidate, Signal};
use super::timeline::Timeline;
use crate::fault::Result;
use crate::index::{Card, Term, Way};
use crate::memory::Status;
use crate::text;
use crate::tuning::Weights;

/// How many of the best matches by keyword are looked at.
const MENTIONS: usize = 100;

/// Lists the memory whose key is the query, then the period's memories from the newest, then texts
/// that name the period.
pub fn list(
    period: Period,
    query: &Query,
    search: &Search,
    weights: &Weights,
) -> Result<Vec<Candidate>> {
    let filter = search.filter;
    let mut holders = filter.index.find(query.key)?;
    holders.retain(|card| filter.admits(card) == Some(Status::Current));
    let mut dated = dated(period, query, search)?;
    let mut mentions = mentions(period, query, search)?;
    mentions.retain(|card| {
        (filter.admits(card) == Some(Status::Current) || !search.current_only)
            && dated.iter().take(search.limit).all(|other| other.seq != card.seq)
    });
    dated.truncate(search.limit - mentions.len().min(search.limit / 2));

    let mut hits: Vec<Candidate> = Vec::new();
    for (mut cards, signal) in [
        (holders, None),
        (dated, Some((Signal::Date, weights.date))),
        (mentions, Some((Signal::Keywords, weights.date / 2.0))),
    ] {
        cards.retain(|card| hits.iter().all(|hit| hit.place.seq() != card.seq));
        cards.truncate(search.limit - hits.len());
        for place in filter.index.places(cards)? {
            let Some(status) = filter.admits(&place.card) else { continue };
            let hit = Candidate::new(place, status, query, weights);
            hits.push(match signal {
                Some((signal, value)) => hit.only(signal, value),
                None => hit,
            });
        }
    }
    Ok(hits)
}

/// The first of the period's memories, in the order in which they are listed.
fn dated(period: Period, query: &Query, search: &Search) -> Result<Vec<Rc<Card>>> {
    let (filter, zone) = (search.filter, search.filter.view.zone);
    let time_in_period = |card: &Card| {
        let recorded = query.asks_what_was_stored.then(|| zone.local(card.life.recorded_at));
        recorded
            .into_iter()
            .chain([periods::happened(card, zone)])
            .filter(|&at| period.contains(at))
            .max()
    };
    let leads = |status| search.order == Order::CurrentFirst && status == Status::Current;
    let mut dated = Vec::new();
    for term in
        std::iter::once(Term::HAPPENED).chain(query.asks_what_was_stored.then_some(Term::RECORDED))
    {
        let spans = periods::spans(filter, term, period, 0)?;
        let mut timeline = Timeline::along(filter, &spans, Way::Down, search.limit).sieved()?;
        let mut wanted = search.limit;
        while wanted > 0
            && let Some((card, status)) = timeline.next_card()?
        {
            let is_listed = status == Status::Current || !search.current_only;
            let Some(at) = time_in_period(&card).filter(|_| is_listed) else { continue };
            wanted -= usize::from(leads(status) || search.order != Order::CurrentFirst);
            dated.push((Reverse((leads(status), at, card.seq)), card));
        }
    }
    dated.sort_by_key(|&(position, _)| position);
    dated.dedup_by_key(|&mut (position, _)| position);
    Ok(dated.into_iter().map(|(_, card)| card).collect())
}

/// The memories that name the period in the query's words: "Standup is every Monday", or "The
/// plumber comes tomorrow" for as long as that word means the same day.
fn mentions(period: Period, query: &Query, search: &Search) -> Result<Vec<Rc<Card>>> {
    let folded = text::fold(search.query);
    let words: Vec<&str> = text::words(&folded).filter(|word| !dates::is_asking(word)).collect();
    let is_fixed = words.iter().any(|word| dates::is_on_calendars(word));
    if query.asks_what_was_stored && !is_fixed {
        return Ok(Vec::new());
    }
    let keywords = Keywords::new(&words.join(" "), search.filter)?;
    let fresh_from = search.filter.view.at().0 - period.microseconds();
    let mut best = keywords.best(search.filter, MENTIONS)?;
    best.sort_by(better_first);
    Ok((best.into_iter().map(|(_, place)| place.card))
        .filter(|card| is_fixed || card.life.recorded_at.0 >= fresh_from)
        .filter(|card| keywords.coverage(&keywords.matches(card)) == 1.0)
        .collect())
}
