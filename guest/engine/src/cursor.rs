//! The cursor that marks a position in a listing by `recorded_at`.

use crate::fault::{Fault, Result};
use crate::keys::Seq;

pub fn write((recorded_at, seq): (i64, Seq)) -> String {
    format!("{recorded_at}.{seq}")
}

pub fn read(cursor: &Option<String>) -> Result<Option<(i64, Seq)>> {
    let read = |cursor: &str| {
        let position = cursor.split_once('.');
        let position = position.and_then(|(at, seq)| at.parse().ok().zip(seq.parse().ok()));
        position.ok_or_else(|| {
            Fault::invalid("`cursor` is not from an earlier reply; leave it out to start again")
        })
    };
    cursor.as_deref().filter(|cursor| !cursor.is_empty()).map(read).transpose()
}
