//! Which memories a caller means by an id, the start of one, or a key.

use std::collections::BTreeMap;
use std::rc::Rc;

use crate::error::ErrorCode;
use crate::fault::{Fault, Result};
use crate::id::{Id, Prefix};
use crate::index::{Card, Flag, Term};
use crate::keys::Seq;
use crate::reach::Reach;
use crate::record::Record;
use crate::transaction::Transaction;

/// The card of the memory that a caller means by a whole id or a prefix, even a damaged one.
pub fn locate(tx: &Transaction, field: &str, id: &str, reach: Reach) -> Result<Option<Rc<Card>>> {
    let mut cards = match (Id::parse(id), Prefix::parse(id)) {
        (Some(id), _) => tx.index.find(Term::id(id))?,
        (None, Some(prefix)) => tx.index.with_prefix(&prefix)?,
        (None, None) if id.trim().len() >= 4 => Vec::new(),
        (None, None) => {
            return Err(Fault::invalid(format!("`{field}` needs at least 4 characters of an id")));
        }
    };
    cards.retain(|card| reach.admits(card) && card.life.is_kept(tx.now));
    if cards.len() > 1 {
        return Err(Fault::invalid(format!(
            "`{field}` is the start of {} ids; give more of it",
            cards.len()
        )));
    }
    Ok(cards.pop())
}

pub fn named(tx: &mut Transaction, field: &str, id: &str, reach: Reach) -> Result<Record> {
    let card = locate(tx, field, id, reach)?.ok_or_else(|| unknown_id(field))?;
    tx.records((!card.is(Flag::SetAside)).then_some(card.seq))?.pop().ok_or_else(|| {
        let message = "that memory's record is damaged; import it from an export, or forget it";
        Fault::new(ErrorCode::NotFound, message)
    })
}

/// Every memory within reach that holds the key, whatever its status.
pub fn holders(tx: &Transaction, key: &str, reach: Reach) -> Result<Vec<Rc<Card>>> {
    let mut cards = tx.index.find(Term::key(key))?;
    cards.retain(|card| reach.admits(card) && card.life.is_kept(tx.now));
    Ok(cards)
}

/// Narrows the holders to one scope: the caller's own, if that has any. Fails if several scopes
/// remain.
pub fn of_one_scope(
    tx: &mut Transaction,
    mut holders: Vec<Rc<Card>>,
    reach: Reach,
) -> Result<Vec<Rc<Card>>> {
    if holders.iter().any(|card| reach.owns(card)) {
        holders.retain(|card| reach.owns(card));
    }
    let latest: BTreeMap<Term, Seq> = holders.iter().map(|card| (card.scope, card.seq)).collect();
    if latest.len() < 2 {
        return Ok(holders);
    }
    let describe = |record: Record| {
        let id = record.id;
        record.scope.map_or(format!("no scope ({id})"), |scope| format!("{scope:?} ({id})"))
    };
    let mut scopes: Vec<String> =
        tx.records(latest.into_values())?.into_iter().map(describe).collect();
    scopes.sort();
    Err(Fault::invalid(format!(
        "that key is held in several scopes: {}; set a scope, or use an id",
        scopes.join(", ")
    )))
}

pub fn unknown_id(field: &str) -> Fault {
    Fault::new(ErrorCode::NotFound, format!("`{field}` names no memory; recall it to find its id"))
}
