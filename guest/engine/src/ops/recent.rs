//! Listing memories by the time when they were recorded.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::engine::Engine;
use crate::error::Error;
use crate::fault::{Fault, Result};
use crate::fields::fields;
use crate::index::{Span, Way};
use crate::instant::Zone;
use crate::memory::{Kind, Memory, Status};
use crate::reach::Reach;
use crate::record::{Record, View};
use crate::request::{Caller, Request};
use crate::search::{Filter, Timeline, dates, passage};
use crate::transaction::Transaction;
use crate::{cursor, history, input, text};

const DEFAULT_LIMIT: u32 = 10;
/// How many records to read at a time when filtering on their text.
const BATCH: usize = 256;

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Listed {
    #[default]
    All,
    /// Memories that supersede another.
    Corrections,
    Facts,
    Conversations,
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct RecentRequest {
    /// 1-100
    #[schemars(extend("default" = DEFAULT_LIMIT))]
    pub limit: Option<u32>,
    /// An instant, or a period like 7d
    pub since: Option<String>,
    #[serde(default)]
    pub kind: Listed,
    pub category: Option<String>,
    pub tags: Option<Vec<String>>,
    pub thread: Option<String>,
    /// Words that must all occur, in any field
    pub containing: Option<String>,
    pub cursor: Option<String>,
    /// Answer as the store would have at this instant
    pub as_of: Option<String>,
    /// This scope alone. "" for unscoped memories
    pub only_scope: Option<String>,
    #[serde(default)]
    pub oldest_first: bool,
    #[serde(default)]
    pub current_only: bool,
    /// Only those that have this status
    pub status: Option<Status>,
    #[serde(default)]
    pub pinned: bool,
    /// Other projects too
    #[serde(default)]
    pub all_scopes: bool,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct RecentReply {
    pub results: Vec<Memory>,
    /// Present if there are more.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cursor: Option<String>,
}

impl Request for RecentRequest {
    type Reply = RecentReply;

    fn run(&self, engine: &mut Engine, caller: &Caller) -> Result<Self::Reply, Error> {
        engine.call(|tx| recent(tx, self, caller))
    }
}

fn recent(tx: &mut Transaction, request: &RecentRequest, caller: &Caller) -> Result<RecentReply> {
    let zone = Zone::east_by(caller.utc_offset);
    let limit = input::limit("limit", request.limit, DEFAULT_LIMIT)?;
    let view = View { now: tx.now, as_of: input::instant("as_of", &request.as_of)?, zone };
    let reach = Reach::new(tx.index, &caller.scope)?.widened_if(request.all_scopes);
    let mut filter = Filter::new(tx.index, view, reach)
        .labelled(&request.category, &request.tags)?
        .narrowed(&request.only_scope, &request.thread)?
        .corrections_only(request.kind == Listed::Corrections)
        .only(match request.kind {
            Listed::Facts => Some(Kind::Facts),
            Listed::Conversations => Some(Kind::Conversations),
            Listed::All | Listed::Corrections => None,
        });
    (filter.current_only, filter.pinned_only) =
        (request.current_only || request.status == Some(Status::Current), request.pinned);
    let since = dates::moment("since", &request.since, view)?;
    let after = cursor::read(&request.cursor)?;
    let folded = request
        .containing
        .as_deref()
        .map(|words| input::query("containing", words).map(text::fold))
        .transpose()?;
    let words: Vec<&str> = folded.iter().flat_map(|folded| text::words(folded)).collect();
    if folded.is_some() && words.is_empty() {
        return Err(Fault::invalid("`containing` has no word in it"));
    }

    let filter = filter.having(&words);
    let way = if request.oldest_first { Way::Up } else { Way::Down };
    let bound = |span: Span| {
        let span = span.within(since.map_or(i64::MIN, |since| since.0)..=i64::MAX);
        after.map_or(span, |position| span.beyond(position, way))
    };
    let mut timeline = Timeline::recorded(&filter, bound, way, limit + 1)?;
    let (mut found, mut batch) = (Vec::new(), limit + 1);
    while found.len() <= limit
        && let cards @ [_, ..] =
            &timeline.take(batch, |_, status| request.status.is_none_or(|it| it == status))?[..]
    {
        let records = tx.records(cards.iter().map(|card| card.seq))?;
        found.extend(records.into_iter().filter(|record| contains(record, &words)));
        batch = BATCH;
    }
    let last = (found.len() > limit).then(|| &found[limit - 1]);
    let cursor = last.map(|last| cursor::write((last.life.recorded_at.0, last.seq)));
    found.truncate(limit);

    let terms = text::query_terms(folded.as_deref().unwrap_or_default());
    let terms: Vec<_> = terms.iter().map(|term| (&**term, 1.0)).collect();
    let show = |record: Record| {
        let focus = passage::densest(&record.text, &terms).map_or(0, |(at, _)| at);
        Ok(Memory { focus, ..history::show(tx, record, view)? })
    };
    Ok(RecentReply { results: found.into_iter().map(show).collect::<Result<_>>()?, cursor })
}

fn contains(record: &Record, words: &[&str]) -> bool {
    if words.is_empty() {
        return true;
    }
    let fields: Vec<String> = fields(record).iter().map(|(_, value)| text::fold(value)).collect();
    words.iter().all(|word| fields.iter().any(|field| text::has_word(field, word)))
}
