//! Between the WIT's records, which never change, and the engine's types, which may grow.

use memorandum_engine::{self as engine, host};

use crate::bindings::{briefing, memories, storage, transfer, types, upkeep};

pub fn each<A, B: From<A>>(items: Vec<A>) -> Vec<B> {
    items.into_iter().map(B::from).collect()
}

macro_rules! cases {
    ($from:ty => $to:ty: $($case:ident)*) => {
        impl From<$from> for $to {
            fn from(from: $from) -> Self {
                match from {
                    $(<$from>::$case => Self::$case),*
                }
            }
        }
    };
}

/// Copies fields by name. The items of `lists` are converted, the `optional` fields take their
/// default if they are absent, and those that the source lacks are `set`.
macro_rules! record {
    ($from:ty => $to:ty: $($field:ident)*
        $(; lists $($list:ident)*)? $(; optional $($optional:ident)*)?
        $(; set $($name:ident = $value:expr),*)?) => {
        impl From<$from> for $to {
            fn from(from: $from) -> Self {
                Self {
                    $($field: from.$field.into(),)*
                    $($($list: each(from.$list),)*)?
                    $($($optional: from.$optional.map(Into::into).unwrap_or_default(),)*)?
                    $($($name: $value,)*)?
                }
            }
        }
    };
}

cases!(engine::Status => types::Status: Current Superseded Expired NotYetValid);
record!(engine::Memory => types::Memory: id text key scope category tags source metadata thread
    recorded_at event_at valid_from valid_to expires_at supersedes superseded_by superseded_at
    sensitive status);
cases!(engine::ErrorCode => types::ErrorCode: InvalidInput NotFound AlreadySuperseded
    SensitiveContent TooLarge Unavailable Internal);
record!(engine::Error => types::Error: code message);

record!(memories::StoreRequest => engine::StoreRequest: text key scope category tags source thread
    metadata event_at valid_from valid_to ttl_seconds supersedes;
    optional allow_sensitive overwrite; set allow_secret = false, pinned = false);
cases!(engine::Outcome => memories::Outcome: Stored Duplicate Replaced);
record!(engine::Similar => memories::Similar: memory similarity);
record!(engine::StoreReply => memories::StoreReply: outcome memory; lists similar);

cases!(memories::Mode => engine::Mode: Fast Thorough);
cases!(memories::Order => engine::Order: CurrentFirst Relevance Similarity);
record!(memories::RecallRequest => engine::RecallRequest: query limit as_of category tags thread
    only_scope; optional mode order current_only explain exhaustive;
    set all_scopes = false, kind = None);
record!(engine::Reason => memories::Reason: signal score detail);
record!(engine::RecallReply => memories::RecallReply: ; lists results; optional reranked);

impl From<engine::Hit> for memories::Hit {
    fn from(engine::Hit { memory, score, similarity, reasons }: engine::Hit) -> Self {
        Self {
            memory: memory.into(),
            score,
            similarity,
            reasons: each(reasons.unwrap_or_default()),
        }
    }
}

record!(memories::CorrectRequest => engine::CorrectRequest: id text key scope thread metadata
    category tags ttl_seconds source event_at valid_from valid_to;
    optional force allow_sensitive; set allow_secret = false, drops_origin = true, pinned = None);

record!(memories::GetRequest => engine::GetRequest: id key; set around = None);
record!(engine::GetReply => memories::GetReply: memory; lists replaced replaced_by);

cases!(memories::Kind => engine::Listed: All Corrections);
record!(memories::RecentRequest => engine::RecentRequest: limit since category tags thread
    only_scope containing as_of cursor; optional kind current_only oldest_first;
    set pinned = false, all_scopes = false, status = None);
record!(engine::RecentReply => memories::RecentReply: cursor; lists results);

record!(memories::ForgetRequest => engine::ForgetRequest: ids key top_k; optional exact dry_run);
record!(engine::ForgetReply => memories::ForgetReply: ; lists deleted candidates);

record!(engine::Group => briefing::Group: name count recent_keys);
record!(engine::OverviewReply => briefing::OverviewReply: current; lists scopes categories);
record!(briefing::ContextRequest => engine::ContextRequest: query budget category tags;
    set whole_only = true, pinned = false, prompt = None, given = None, conversation = None,
    compacted_at = None, carry_on = false, scope = None);
record!(engine::ContextReply => briefing::ContextReply: tokens; lists memories);

record!(transfer::ExportRequest => engine::ExportRequest: cursor);
record!(engine::ExportReply => transfer::ExportReply: lines cursor damaged);
record!(transfer::Line => engine::ImportLine: json occurrence);
record!(transfer::ImportRequest => engine::ImportRequest: embedded; lists lines; optional dry_run);
cases!(engine::Verdict => transfer::Verdict: Imported Duplicate Skipped Refused);
record!(engine::LineReport => transfer::LineReport: verdict ids note);

record!(engine::Counts => upkeep::Counts: current superseded expired not_yet_valid);
record!(engine::HealthReply => upkeep::HealthReply: version model reranker counts oldest newest
    graph_covers queued dead_letter);
record!(upkeep::MaintainRequest => engine::MaintainRequest: ; optional verify quick discard_damaged;
    set seconds = None);
record!(engine::MaintainReply => upkeep::MaintainReply: erased embedded graph_rebuilt verified
    repaired discarded dead_letter);

record!(storage::Entry => host::Entry: key value);
record!(storage::Values => host::Values: revision values);
record!(storage::Page => host::Page: revision; lists entries);

impl From<storage::Failure> for host::Failure {
    fn from(failure: storage::Failure) -> Self {
        match failure {
            storage::Failure::Conflict => Self::Conflict,
            storage::Failure::Unavailable(cause) => Self::Unavailable(cause),
        }
    }
}

impl From<&host::Change> for storage::Change {
    fn from(change: &host::Change) -> Self {
        let &host::Change { expected, next, erase, next_due, .. } = change;
        let entry =
            |it: &host::Entry| storage::Entry { key: it.key.clone(), value: it.value.clone() };
        let (puts, deletes) = (change.puts.iter().map(entry).collect(), change.deletes.clone());
        Self { expected, next, puts, deletes, erase, next_due }
    }
}
