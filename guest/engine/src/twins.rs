//! Finding a memory that already says what a write brings.

use std::collections::BTreeSet;
use std::rc::Rc;

use crate::fault::Result;
use crate::index::{Card, Term};
use crate::keys::Seq;
use crate::record::Record;
use crate::text;
use crate::transaction::Transaction;

/// The unsuperseded memories of its scope and validity that have its text, spacing aside.
///
/// The index finds those that are equal to the byte. The others are among the `alike`.
pub fn twins(
    tx: &mut Transaction,
    record: &Record,
    alike: &[(Rc<Card>, f32)],
) -> Result<Vec<Record>> {
    let trimmed = Record { text: record.text.trim().into(), ..record.clone() };
    let mut lives: Vec<_> = alike.iter().map(|(card, _)| (card.seq, card.life)).collect();
    for equal in [record, &trimmed] {
        lives.extend(tx.glimpses(Term::substance(equal))?.map(|it| (it.seq, *it.life)));
    }
    let seqs: BTreeSet<Seq> = (lives.into_iter())
        .filter(|(_, life)| !life.is_superseded(tx.now) && life.validity == record.life.validity)
        .map(|(seq, _)| seq)
        .collect();
    let mut twins = tx.records(seqs)?;
    twins.retain(|twin| {
        twin.scope == record.scope
            && !twin.life.is_superseded(tx.now)
            && text::is_same_text(&twin.text, &record.text)
    });
    Ok(twins)
}
