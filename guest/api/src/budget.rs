//! Keeps a reply from flooding a model's context.

use memorandum_engine::Memory;
use serde::Serialize;

const BUDGET: usize = 16 << 10;
/// A list that is only a little over the budget, up to this size, is left whole.
const TOLERATED: usize = 18 << 10;
/// The fewest bytes that a text is cut to. Any shorter would say too little, so items are dropped
/// instead.
const SHORTEST: usize = 120;

pub fn size(item: &impl Serialize) -> usize {
    serde_json::to_vec(item).map_or(0, |json| json.len() + 1)
}

/// Shortens the memories, and then drops the last ones, until the list fits the budget divided by
/// `shares`. Returns how many were dropped.
pub fn fit<T: Clone + AsMut<Memory>>(
    items: &mut Vec<T>,
    shares: usize,
    size: impl Fn(&T) -> usize,
    shorten: fn(&mut Memory, usize),
) -> usize {
    let (count, budget) = (items.len(), BUDGET / shares);
    let total = |items: &[T]| items.iter().map(&size).sum::<usize>();
    if total(items) <= TOLERATED / shares {
        return 0;
    }
    items.truncate(budget / 64);
    let (whole, mut room) = (items.clone(), (budget / items.len()).max(SHORTEST));
    loop {
        items.clone_from(&whole);
        items.iter_mut().for_each(|item| shorten(item.as_mut(), room));
        if total(items) <= budget || room == SHORTEST {
            break;
        }
        room = (room * 3 / 4).max(SHORTEST);
    }
    while items.len() > 1 && total(items) > budget {
        items.pop();
    }
    count - items.len()
}

/// Shortens the text, and leaves out tags and metadata that take more than `room`.
pub fn shorten(memory: &mut Memory, room: usize) {
    shorten_text(memory, room);
    memory.truncated |= memory.metadata.take_if(|json| json.len() > room).is_some();
    if size(&memory.tags) > room {
        (memory.tags, memory.truncated) = (Vec::new(), true);
    }
}

pub fn shorten_text(memory: &mut Memory, room: usize) {
    if memory.text.len() > room {
        (memory.text, memory.truncated) = (around(&memory.text, memory.focus, room), true);
    }
}

/// At most `room` bytes of a longer text, with `…` for what is left out. It keeps the start if the
/// focus is well within it.
fn around(text: &str, focus: usize, room: usize) -> String {
    let room = room - 2 * '…'.len_utf8();
    let start = if focus < room / 2 { 0 } else { (focus - room / 3).min(text.len() - room) };
    let (start, end) = (text.ceil_char_boundary(start), text.floor_char_boundary(start + room));
    let mark = |is_cut: bool| if is_cut { "…" } else { "" };
    [mark(start > 0), &text[start..end], mark(end < text.len())].concat()
}
