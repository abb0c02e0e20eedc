//! The tree's nodes, and how a leaf is packed.

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::item::{Item, Key};
use crate::index::cache::Weighed;
use crate::index::term::Term;

#[derive(Clone, Serialize, Deserialize)]
pub enum Node {
    Leaf(#[serde(serialize_with = "pack", deserialize_with = "unpack")] Vec<Item>),
    Branch { height: u8, children: Vec<Child> },
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Child {
    /// Always the key of an item that is there, so that an erased one leaves nothing in a branch.
    pub first: Key,
    pub page: u64,
    pub items: u64,
}

impl Default for Node {
    fn default() -> Self {
        Self::Leaf(Vec::new())
    }
}

impl Node {
    pub fn height(&self) -> u8 {
        match self {
            Self::Leaf(_) => 0,
            Self::Branch { height, .. } => *height,
        }
    }

    /// The entry for this node in its parent. `None` for an empty node, which is not stored.
    pub fn as_child(&self, page: u64) -> Option<Child> {
        let (first, items) = match self {
            Self::Leaf(items) => (items.first()?.key, items.len() as u64),
            Self::Branch { children, .. } => {
                let counts = children.iter().map(|child| child.items);
                (children.first()?.first, counts.fold(0, u64::saturating_add))
            }
        };
        Some(Child { first, page, items })
    }
}

impl Weighed for Node {
    fn weight(&self) -> usize {
        match self {
            Self::Leaf(items) => size_of_val(&items[..]),
            Self::Branch { children, .. } => size_of_val(&children[..]),
        }
    }
}

/// An item, delta-encoded against the one before: the term if it differs, the differences in `at`
/// and `seq`, then the count and the length. Most take five or six bytes.
type Packed = (Option<Term>, i64, i64, u8, u16);

fn pack<S: Serializer>(items: &[Item], serializer: S) -> Result<S::Ok, S::Error> {
    let mut before = Key::default();
    serializer.collect_seq(items.iter().map(|&Item { key, count, length }| -> Packed {
        let before = std::mem::replace(&mut before, key);
        let (at, seq) = (key.at.wrapping_sub(before.at), key.seq.wrapping_sub(before.seq));
        ((key.term != before.term).then_some(key.term), at, seq.cast_signed(), count, length)
    }))
}

fn unpack<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Item>, D::Error> {
    let mut key = Key::default();
    let unpack = |(term, at, seq, count, length): Packed| {
        key.term = term.unwrap_or(key.term);
        (key.at, key.seq) = (key.at.wrapping_add(at), key.seq.wrapping_add_signed(seq));
        Item { key, count, length }
    };
    let items: Vec<Item> = Vec::deserialize(deserializer)?.into_iter().map(unpack).collect();
    match items.is_sorted_by(|a, b| a.key < b.key) {
        true => Ok(items),
        false => Err(serde::de::Error::custom("the items are out of order")),
    }
}
