//! What the data exports of ChatGPT and Claude share: a list of conversations, read one at a time.

use anyhow::Result;

use super::packing;
use super::scanner::{Scanned, Scanner, unless_broken};
use super::turn::{Turn, Turns};
use crate::snapshot::Snapshot;

const MOST_BYTES: usize = 32 << 20;
const TOO_LARGE: &str = "the conversation is over the limit of 32 MiB of text";
/// About what a message takes beside its strings.
const MESSAGE_BYTES: usize = 256;

/// A conversation is held whole, because its id and the order of its turns may come last.
#[derive(Default)]
pub struct Conversation {
    pub id: Option<String>,
    pub turns: Vec<Turn>,
    /// For a turn without a time of its own.
    pub time: Option<String>,
    bytes: usize,
}

impl Conversation {
    /// Counts a message and the bytes of its links to others, and tells whether it may be held.
    pub fn has_room_for(&mut self, turn: Option<&Turn>, link_bytes: usize) -> bool {
        let strings = |turn: &Turn| turn.text.len() + turn.key.as_ref().map_or(0, String::len);
        let bytes = MESSAGE_BYTES + link_bytes + turn.map_or(0, strings);
        self.bytes = self.bytes.saturating_add(bytes);
        self.bytes <= MOST_BYTES
    }
}

/// Reads one conversation, given its number. Returns `None` for a value that is not a conversation.
type Reader = fn(&mut Scanner, u64, &mut Turns) -> Scanned<Option<Conversation>>;

/// A row's line is the number of its conversation.
pub fn read(file: &Snapshot, turns: &mut Turns, reader: Reader) -> Result<()> {
    let mut count = 0_u64;
    packing::read(file, |text| {
        let mut scanner = Scanner::new(text);
        while let Some(first) = scanner.peek()? {
            let mut each = |scanner: &mut Scanner| -> Scanned<()> {
                let conversation = reader(scanner, count + 1, turns)?;
                count += 1;
                Ok(give(count, conversation, turns)?)
            };
            let outcome = if first == b'[' { scanner.items(each) } else { each(&mut scanner) };
            if unless_broken(outcome)?.is_none() {
                count += 1;
                let reason = "the JSON is broken or cut short, so nothing after that was read";
                return turns.refuse(count, reason);
            }
        }
        Ok(())
    })
}

fn give(number: u64, conversation: Option<Conversation>, turns: &mut Turns) -> Result<()> {
    let Some(conversation) = conversation else {
        turns.count_unknown(number);
        return Ok(());
    };
    if conversation.bytes > MOST_BYTES {
        return turns.refuse(number, TOO_LARGE);
    }
    turns.conversation = conversation.id;
    let mut time = conversation.time;
    for mut turn in conversation.turns {
        time = turn.time.take().or(time);
        turn.time.clone_from(&time);
        turns.give(turn)?;
    }
    Ok(())
}
