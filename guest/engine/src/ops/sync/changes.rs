//! Which memories have changed since a cursor.
//!
//! If there is no cursor, or it comes from another store or from before a restore, every memory is
//! listed: first the marks, then the records. After that, the cursor follows the feed.

use std::collections::{BTreeMap, BTreeSet};

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine as _};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::share::Share;
use crate::engine::Engine;
use crate::envelope;
use crate::error::Error;
use crate::fault::{Fault, Result};
use crate::feed::FeedEntry;
use crate::host::{Entry, Revision};
use crate::id::Id;
use crate::index::{Item, Span, Term};
use crate::keys::{self, Seq};
use crate::mark::Mark;
use crate::moment::Moment;
use crate::request::{Caller, Request};
use crate::transaction::Transaction;

/// About how many ids one reply has.
const IDS: usize = 256;
const COMMITS: usize = 64;

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct SyncChangesRequest {
    /// From the reply before
    pub cursor: Option<String>,
    /// Only the facts of this scope
    pub scope: Option<String>,
    /// Leave out what `sync_merge` took in with this `source`
    pub except: Option<String>,
}

#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct SyncChangesReply {
    /// For `sync_pack`.
    pub ids: Vec<String>,
    /// Those that were erased since the cursor, even if `scope` or `except` leaves them out of `ids`.
    pub erased: Vec<String>,
    /// The names of scopes may have changed, which any parcel tells.
    pub renamed: bool,
    pub cursor: String,
    /// For the other side's `sync_merge`. It changes whenever the list starts from the beginning.
    pub source: String,
    pub more: bool,
}

#[derive(Serialize, Deserialize)]
struct Cursor {
    source: u64,
    /// The feed's latest entry when the cursor was given out.
    witness: Option<(Moment, Revision)>,
    /// The feed is read from after this moment.
    after: Moment,
    stage: Stage,
}

#[derive(Serialize, Deserialize)]
enum Stage {
    Marks { after: Option<Id>, end: Seq },
    Records { first: Seq, end: Seq },
    Feed,
}

impl Request for SyncChangesRequest {
    type Reply = SyncChangesReply;

    fn run(&self, engine: &mut Engine, caller: &Caller) -> Result<Self::Reply, Error> {
        engine.call(|tx| changes(tx, self, caller))
    }
}

pub(super) fn source(name: &str) -> u64 {
    Term::name(Some(name)).0
}

fn changes(
    tx: &mut Transaction,
    request: &SyncChangesRequest,
    caller: &Caller,
) -> Result<SyncChangesReply> {
    let (share, head) = (Share::new(tx.index, &request.scope, caller)?, &tx.index.head);
    let mut reply = SyncChangesReply { more: true, ..SyncChangesReply::default() };
    let known = read_cursor(tx, request.cursor.as_deref().unwrap_or_default())?;
    let went_on =
        known.map(|it| advance(tx, it, share, request, &mut reply)).transpose()?.flatten();
    // Start a full listing if there is no usable cursor. It then follows the feed from its present
    // end, and so skips any damaged entry.
    reply.renamed |= went_on.is_none();
    reply.renamed = reply.renamed && share.is_whole() && !tx.index.renames()?.is_empty();
    let mut cursor = went_on.unwrap_or_else(|| Cursor {
        source: tx.host.entropy.next(),
        witness: None,
        after: head.feed.map(|it| it.0).unwrap_or_default(),
        stage: Stage::Marks { after: None, end: head.next_seq },
    });
    cursor.witness = head.feed;
    reply.erased.retain(|id| caller.scope.is_none() || reply.ids.contains(id));
    reply.source = format!("{:016x}", cursor.source);
    reply.cursor =
        BASE64_URL_SAFE_NO_PAD.encode(postcard::to_stdvec(&cursor).map_err(Fault::internal)?);
    Ok(reply)
}

/// `None` unless this store still has everything that it had when the cursor was given out.
fn read_cursor(tx: &Transaction, text: &str) -> Result<Option<Cursor>> {
    let bytes = BASE64_URL_SAFE_NO_PAD.decode(text).unwrap_or_default();
    let Ok(cursor) = postcard::from_bytes::<Cursor>(&bytes) else { return Ok(None) };
    let is_known = match cursor.witness {
        witness if witness == tx.index.head.feed => true,
        Some((moment, revision)) => tx
            .index
            .value(keys::change(moment))?
            .is_some_and(|it: FeedEntry| it.revision == revision),
        None => false,
    };
    Ok(is_known.then_some(cursor))
}

/// Lists the next batch of ids. `None` if the feed is damaged, so that the listing must start
/// again.
fn advance(
    tx: &Transaction,
    mut cursor: Cursor,
    share: Share,
    request: &SyncChangesRequest,
    reply: &mut SyncChangesReply,
) -> Result<Option<Cursor>> {
    let mut ids = Vec::new();
    match cursor.stage {
        Stage::Marks { after, end } => {
            let entries = scan(tx, keys::FORGOTTEN, after.map(keys::forgotten), IDS)?;
            let id = |entry: &Entry| Id::parse(entry.key.strip_prefix(keys::FORGOTTEN)?);
            for entry in &entries {
                let mark = Mark::of_stored(envelope::open(&entry.key, &entry.value)?);
                ids.extend(id(entry).filter(|&id| share.has_mark(id, &mark)));
            }
            reply.erased = ids.iter().map(Id::to_string).collect();
            let after = entries.get(IDS - 1).and_then(id);
            cursor.stage = if after.is_some() {
                Stage::Marks { after, end }
            } else {
                Stage::Records { first: 0, end }
            };
        }
        Stage::Records { first, end } => {
            let items = tx.index.first(Span::of(Term::STORED).from((0, first)), IDS + 1)?;
            let seqs: Vec<Seq> = items.iter().map(Item::seq).filter(|&seq| seq < end).collect();
            let cards = tx.index.cards(seqs.iter().copied().take(IDS))?;
            ids.extend(cards.iter().filter(|card| share.admits(card)).map(|card| card.id));
            cursor.stage =
                seqs.get(IDS).map_or(Stage::Feed, |&first| Stage::Records { first, end });
        }
        Stage::Feed => {
            let (except, mut all) = (request.except.as_deref().map(source), BTreeSet::new());
            let latest = tx.index.head.feed.map(|it| it.0).unwrap_or_default();
            let limit = if cursor.after < latest { COMMITS } else { 0 };
            let entries = scan(tx, keys::CHANGES, Some(keys::change(cursor.after)), limit)?;
            if entries.is_empty() && limit > 0 {
                return Ok(None);
            }
            for Entry { key, value } in entries {
                let entry = envelope::open(&key, &value)?
                    .and_then(|it| postcard::from_bytes(it.payload).ok());
                let Some((FeedEntry { own, relayed, source, .. }, moment)) =
                    entry.zip(keys::moment_of_change(&key))
                else {
                    return Ok(None);
                };
                let is_echo = Some(source) == except;
                ids.extend(own.iter().chain(relayed.iter().filter(|_| !is_echo)));
                all.extend(own.into_iter().chain(relayed));
                (cursor.after, reply.renamed) = (moment, reply.renamed || !is_echo);
                if all.len() >= IDS {
                    break;
                }
            }
            let marks = tx.forgotten(all)?;
            reply.erased = marks.keys().map(Id::to_string).collect();
            reply.more = cursor.after < latest;
            ids = shared(tx, ids.into_iter().collect(), &marks, share)?;
        }
    }
    reply.ids = ids.iter().map(Id::to_string).collect();
    Ok(Some(cursor))
}

fn scan(tx: &Transaction, prefix: &str, after: Option<String>, limit: usize) -> Result<Vec<Entry>> {
    if limit == 0 {
        return Ok(Vec::new());
    }
    let page = tx.host.storage.scan(prefix, after.as_deref(), limit as u32)?;
    if page.revision == tx.index.revision() { Ok(page.entries) } else { Err(Fault::Stale) }
}

/// The marks, and then the memories in stored order, which is that of a conversation's turns.
fn shared(
    tx: &Transaction,
    ids: BTreeSet<Id>,
    marks: &BTreeMap<Id, Mark>,
    share: Share,
) -> Result<Vec<Id>> {
    let items = tx.index.all(ids.iter().map(|&id| Span::of(Term::id(id))))?;
    let cards = tx.index.cards(items.iter().map(Item::seq).collect::<BTreeSet<_>>())?;
    let gone = ids.into_iter().filter(|id| marks.get(id).is_some_and(|it| share.has_mark(*id, it)));
    Ok(gone.chain(cards.iter().filter(|it| share.admits(it)).map(|it| it.id)).collect())
}
