//! Keeps a reply from flooding a model's context.

use serde_json::Value;

const BUDGET: usize = 16 << 10;
/// A list of short memories that is a little over is left whole.
const TOLERATED: usize = 18 << 10;
/// In bytes. Below this, a text says too little, and items are dropped instead.
const SHORTEST: usize = 120;

fn size(items: &[Value]) -> usize {
    items.iter().map(|item| item.to_string().len() + 1).sum()
}

/// Shortens the texts of memories, marking them `truncated`, and then drops the last ones, until the
/// list fits its `share` of the budget. Returns how many were dropped.
pub fn fit(list: &mut Value, field: &str, share: usize) -> usize {
    let Value::Array(items) = list else { return 0 };
    let (count, budget) = (items.len(), BUDGET / share);
    if size(items) <= TOLERATED / share {
        return 0;
    }
    items.truncate(budget / 64);
    let mut room = (budget / items.len()).max(SHORTEST);
    loop {
        items.iter_mut().for_each(|item| shorten(item, field, room));
        if size(items) <= budget || room == SHORTEST {
            break;
        }
        room = (room * 3 / 4).max(SHORTEST);
    }
    while items.len() > 1 && size(items) > budget {
        items.pop();
    }
    count - items.len()
}

fn shorten(item: &mut Value, field: &str, room: usize) {
    let Value::Object(fields) = item else { return };
    let mut is_cut = false;
    if let Some(Value::String(text)) =
        fields.get_mut(field).filter(|text| text.as_str().is_some_and(|text| text.len() > room))
    {
        text.truncate(text.floor_char_boundary(room - '…'.len_utf8()));
        text.push('…');
        is_cut = true;
    }
    for bulky in ["metadata", "tags"] {
        if fields.get(bulky).is_some_and(|value| value.to_string().len() > room) {
            is_cut |= fields.shift_remove(bulky).is_some();
        }
    }
    if is_cut {
        fields.insert("truncated".into(), true.into());
    }
}
