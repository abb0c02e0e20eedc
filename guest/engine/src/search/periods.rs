//! Where the tree has the memories of a period.

use super::dates::Period;
use super::filter::{Filter, Label};
use crate::fault::Result;
use crate::index::{Card, Span, Term, Way};
use crate::instant::{Instant, Zone};

/// When it happened, or else when it was recorded, on the user's clock.
pub fn happened(card: &Card, zone: Zone) -> Instant {
    card.event_at.map_or_else(|| zone.local(card.life.recorded_at), |at| zone.local_event(at))
}

/// The spans of a time-ordered term that cover the period, and `days_late` after it.
pub fn spans(filter: &Filter, term: Term, period: Period, days_late: i32) -> Result<Label> {
    let (all, zone) = (Span::of(term), filter.view.zone);
    let ends = filter.index.read(&[(all, Way::Up), (all, Way::Down)], 1)?.concat();
    let [first, last] = ends[..] else { return Ok(Vec::new()) };
    // An event that was given as a bare date is on that day in every zone, so both readings count.
    let span = |(start, end): (Instant, Instant)| {
        all.within(start.min(zone.utc(start)).0..=end.max(zone.utc(end)).0)
    };
    Ok(period.stretches(Instant(first.key.at), Instant(last.key.at), days_late).map(span).collect())
}
