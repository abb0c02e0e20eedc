//! Scopes as wholes: their sizes, their names, and moving one into another.

use crate::alias::Alias;
use crate::backdating::comes_before;
use crate::chain::{self, join};
use crate::fault::{Fault, Result};
use crate::index::{Index, Item, Span, Term};
use crate::record::Record;
use crate::transaction::Transaction;
use crate::{envelope, input, keys};

/// How many memories one commit moves or erases.
const BATCH: usize = 256;

pub fn required(field: &str, name: &str) -> Result<String> {
    input::name(field, &Some(name.into()))?
        .ok_or_else(|| Fault::invalid(format!("`{field}` is blank; name a scope")))
}

fn span(scope: &str) -> Span {
    Span::of(Term::in_scope(Term::name(Some(scope))))
}

/// How many memories are stored under exactly this name, whatever their status.
pub fn size(index: &Index, scope: &str) -> Result<u64> {
    Ok(index.count(&[span(scope)])?[0])
}

/// The oldest memories of the scope, as many as go into one commit.
pub fn batch(tx: &mut Transaction, scope: &str) -> Result<Vec<Record>> {
    let records = tx.records(tx.index.first(span(scope), BATCH)?.iter().map(Item::seq))?;
    // A memory that is listed wrongly would be erased with the wrong scope, or moved for ever.
    let belongs = |it: &Record| Term::name(it.scope.as_deref()) == Term::name(Some(scope));
    if records.iter().all(belongs) { Ok(records) } else { Err(Fault::Damaged) }
}

/// Moves a batch, and returns its size. Of two values of one key, the later supersedes the other.
pub fn move_batch(tx: &mut Transaction, from: &str, to: Option<&str>) -> Result<usize> {
    let batch = batch(tx, from)?;
    for seq in batch.iter().map(|record| record.seq) {
        let mut record = Record { scope: to.map(str::to_owned), ..tx.current(seq)? };
        let is_history = record.life.is_superseded(tx.now);
        for mut rival in if is_history { Vec::new() } else { chain::rivals(tx, &record)? } {
            match comes_before(&record.life, &rival.life) {
                true => join(&mut record, &mut rival, tx.now),
                false => join(&mut rival, &mut record, tx.now),
            }
            tx.put(rival);
        }
        tx.put(record);
    }
    Ok(batch.len())
}

pub fn aliases(tx: &Transaction) -> Result<Vec<Alias>> {
    let (mut aliases, mut after) = (Vec::new(), None);
    loop {
        let page = tx.host.storage.scan(keys::ALIASES, after.as_deref(), BATCH as u32)?;
        if page.revision != tx.index.revision() {
            return Err(Fault::Stale);
        }
        after = page.entries.get(BATCH - 1).map(|last| last.key.clone());
        for entry in page.entries {
            let opened = envelope::open(&entry.key, &entry.value)?;
            aliases.extend(opened.and_then(|value| Alias::of_stored(&entry.key, value)));
        }
        if after.is_none() {
            return Ok(aliases);
        }
    }
}

/// Makes `from` and all its earlier names lead to `to`, or nowhere.
pub fn redirect(tx: &mut Transaction, from: &str, to: Option<&str>) -> Result<()> {
    let earlier = aliases(tx)?.into_iter().filter(|alias| alias.scope == from);
    let own = Alias { name: from.into(), scope: from.into(), is_folder: false };
    for alias in earlier.chain([own]) {
        let scope = to.filter(|&to| to != alias.name).map(str::to_owned);
        tx.changes.aliases.insert(alias.name.clone(), scope.map(|scope| Alias { scope, ..alias }));
    }
    Ok(())
}
