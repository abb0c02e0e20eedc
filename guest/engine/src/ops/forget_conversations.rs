//! Erasing a captured conversation, or all that was said in a period.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;
use std::rc::Rc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::chain::{self, Direction};
use crate::engine::Engine;
use crate::error::Error;
use crate::fault::{Fault, Result};
use crate::id::Prefix;
use crate::index::{Card, Flag, Item, Span, Term, Way};
use crate::instant::Zone;
use crate::keys::Seq;
use crate::memory::Kind;
use crate::reach::Reach;
use crate::record::View;
use crate::request::{Caller, Request};
use crate::search::dates;
use crate::transaction::Transaction;
use crate::{input, silences};

/// How many turns one commit erases.
const BATCH: usize = 256;

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct ForgetConversationsRequest {
    /// Its id, which is the `thread` of its turns, or the id of one of those
    pub conversation: Option<String>,
    /// The turns from then on: an instant, or a period like 7d
    pub since: Option<String>,
    /// The turns before then
    pub until: Option<String>,
    /// Only count them
    #[serde(default)]
    pub dry_run: bool,
}

/// Facts stay, and so do the clients' own transcripts.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct ForgetConversationsReply {
    pub turns: usize,
    pub conversations: usize,
}

impl Request for ForgetConversationsRequest {
    type Reply = ForgetConversationsReply;

    fn run(&self, engine: &mut Engine, caller: &Caller) -> Result<Self::Reply, Error> {
        let (label, period, reach) = engine.call(|tx| choose(tx, self, caller))?;
        let (mut span, mut turns, mut threads) =
            (Span::of(label).within(period.clone()), 0, BTreeSet::new());
        while let Some((last, doomed)) =
            engine.call(|tx| step(tx, span, &period, reach, self.dry_run))?
        {
            span = span.beyond(last, Way::Up);
            turns += doomed.len();
            threads.extend(doomed.iter().map(|card| card.thread.0));
        }
        Ok(ForgetConversationsReply { turns, conversations: threads.len() })
    }
}

fn choose(
    tx: &Transaction,
    request: &ForgetConversationsRequest,
    caller: &Caller,
) -> Result<(Term, RangeInclusive<i64>, Reach)> {
    let reach = Reach::new(tx.index, &caller.scope)?;
    let view = View { zone: Zone::east_by(caller.utc_offset), ..tx.view() };
    let since = dates::moment("since", &request.since, view)?;
    let until = dates::moment("until", &request.until, view)?;
    let label = match input::name("conversation", &request.conversation)? {
        Some(name) => Term::in_thread(thread(tx, &name, reach)?),
        None if since.or(until).is_some() => Term::RECORDED.of_kind(Kind::Conversations),
        None => return Err(Fault::invalid("give `conversation`, `since` or `until`")),
    };
    let period = since.map_or(i64::MIN, |at| at.0)..=until.map_or(i64::MAX, |at| at.0 - 1);
    if period.is_empty() {
        return Err(Fault::invalid("`since` must be before `until`"));
    }
    Ok((label, period, reach))
}

fn thread(tx: &Transaction, name: &str, reach: Reach) -> Result<Term> {
    let own = Term::name(Some(name));
    let is_thread = tx.index.count(&[Span::of(Term::in_thread(own))])?[0] > 0;
    let Some(prefix) = Prefix::parse(name).filter(|_| !is_thread) else { return Ok(own) };
    let mut turns = tx.index.with_prefix(&prefix)?;
    turns.retain(|card| card.is(Flag::Turn) && reach.admits(card));
    match &turns[..] {
        [] => Ok(own),
        [turn] => Ok(turn.thread),
        _ => Err(Fault::invalid("several turns have ids that start so; give more of the id")),
    }
}

/// The position that a step reached, and the turns that it erased.
type Step = Option<((i64, Seq), Vec<Rc<Card>>)>;

fn step(
    tx: &mut Transaction,
    span: Span,
    period: &RangeInclusive<i64>,
    reach: Reach,
    dry_run: bool,
) -> Result<Step> {
    let items = tx.index.first(span, BATCH)?;
    let mut doomed = tx.index.cards(items.iter().map(Item::seq))?;
    doomed.retain(|card| card.is(Flag::Turn) && reach.is_home(card.scope));
    if !dry_run {
        // A correction of a turn is still a part of its conversation.
        let corrected = doomed.iter().filter(|card| card.life.superseded_at.is_some());
        let corrected = tx.records(corrected.map(|card| card.seq))?;
        let mut later = chain::versions(tx, &corrected, Direction::Later)?;
        later.retain(|version| corrected.iter().any(|turn| turn.thread == version.thread));
        let all =
            doomed.iter().map(|it| (it.seq, it.id)).chain(later.iter().map(|it| (it.seq, it.id)));
        all.collect::<BTreeSet<_>>()
            .into_iter()
            .try_for_each(|(seq, id)| chain::erase(tx, seq, id))?;
        let threads: BTreeSet<Term> =
            doomed.iter().filter(|it| it.is_in_thread()).map(|it| it.thread).collect();
        threads.into_iter().try_for_each(|thread| silences::note(tx, thread, period))?;
        // Scrub even if nothing was erased: this may be the retry of a call whose scrub failed.
        tx.changes.scrub |= items.is_empty() && tx.index.revision() != 0;
    }
    Ok(items.last().map(|last| (last.position(), doomed)))
}
