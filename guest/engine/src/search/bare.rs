//! A text that says next to nothing, such as `Note 14`, has a cosine of up to 0.3 to any query. So
//! such a text must reach a higher floor to count as related.

use super::pool::Pool;
use crate::description::Floors;
use crate::fault::Result;
use crate::text;
use crate::transaction::Transaction;

/// A text with more keywords than this has content, so its record need not be read.
const MOST_KEYWORDS: u16 = 4;

pub fn leave_out_bare(tx: &mut Transaction, pool: &mut Pool) -> Result<()> {
    let floors = &tx.host.model.description().floors;
    let doubtful = pool.values().filter(|candidate| {
        let card = &candidate.place.card;
        candidate.relatedness < floors.empty_text && !card.has_key() && card.length <= MOST_KEYWORDS
    });
    for record in tx.records(doubtful.map(|candidate| candidate.place.seq()))? {
        if pool[&record.seq].relatedness < floor(&record.text, floors) {
            pool.remove(&record.seq);
        }
    }
    Ok(())
}

fn floor(text: &str, floors: &Floors) -> f32 {
    let folded = text::fold(text);
    let words: Vec<&str> = text::words(&folded).collect();
    let is_number = |word: &str| word.bytes().all(|byte| byte.is_ascii_digit());
    let says_nothing =
        |word: &&str| is_number(word) || text::is_stop_word(word) || text::is_stand_in(word);
    match words[..] {
        _ if words.iter().all(says_nothing) => floors.empty_text,
        [_, number] if is_number(number) => floors.numbered_text,
        _ => 0.0,
    }
}
