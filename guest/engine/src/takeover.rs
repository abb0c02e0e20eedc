//! A new value takes its key over from those that held it.

use crate::backdating::{self, starts_before};
use crate::chain;
use crate::fault::{Fault, Result};
use crate::keys::Seq;
use crate::record::Life;
use crate::transaction::Transaction;

/// Makes `new` supersede the rivals for its key, and returns whether it did. If it starts before
/// the current value, it goes into the history instead.
pub fn take_key(tx: &mut Transaction, new: Seq, overwrite: bool) -> Result<bool> {
    let mut record = tx.current(new)?;
    if let Some(next) = backdating::backdated(tx, &record)? {
        backdating::put_before(tx, &mut record, next, starts_before)?;
        tx.put(record);
        return Ok(false);
    }
    // Compare whole validities, not tenures, since a pending successor may yet be cancelled.
    let outlasts = |life: &Life| !life.has_end() && life.validity.overlaps(record.life.validity);
    if record.life.has_end()
        && !overwrite
        && let Some(holder) = chain::other_holders(tx, &record, outlasts)?.first()
    {
        return Err(Fault::invalid(format!(
            "this memory ends, but {0}, which holds its key, does not. To replace that one for \
             good, store this with that id in `supersedes`; to keep both, use another key",
            holder.id
        )));
    }
    let rivals = chain::rivals(tx, &record)?;
    for rival in &rivals {
        let preempts = record.life.start(tx.now) <= rival.life.start(tx.now);
        chain::supersede(tx, rival.seq, new, preempts)?;
    }
    Ok(!rivals.is_empty())
}
