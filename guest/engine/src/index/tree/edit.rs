//! Adding and removing items. Only the nodes on the way to an edit are written.

use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

use super::item::{Item, Key};
use super::node::{Child, Node};
use super::read::Descent;
use crate::fault::{Fault, Result};
use crate::index::pages::Pages;
use crate::keys::Part;
use crate::tuning::Tuning;

/// `None` removes the item.
pub type Edits = BTreeMap<Key, Option<Item>>;

type Edit = (Key, Option<Item>);

pub fn edit(pages: &mut Pages, root: &mut Node, edits: Edits, tuning: &Tuning) -> Result<()> {
    let edits: Vec<Edit> = edits.into_iter().collect();
    let ((), nodes) = Descent::run(pages, |descent| visit(descent, root, &edits))?;
    let mut editor = Editor { pages, nodes, tuning };
    let mut top = editor.edited(root, &edits)?;
    while top.len() > 1 {
        let height = top[0].height().saturating_add(1);
        let children = editor.store(top, None);
        top = editor.branches(height, children);
    }
    *root = top.pop().unwrap_or_default();
    while let Node::Branch { height, children } = root
        && let [only] = children[..]
    {
        let child = Descent::run(pages, |descent| descent.child(&only, *height))?.0;
        pages.delete(Part::Page(only.page));
        *root = Rc::unwrap_or_clone(child.ok_or(Fault::Damaged)?);
    }
    Ok(())
}

/// Each child with the edits that fall to it.
fn share<'a>(
    children: &'a [Child],
    mut edits: &'a [Edit],
) -> impl Iterator<Item = (&'a Child, &'a [Edit])> {
    children.iter().enumerate().map(move |(at, child)| {
        let is_own = |(key, _): &Edit| children.get(at + 1).is_none_or(|next| *key < next.first);
        let own;
        (own, edits) = edits.split_at(edits.partition_point(is_own));
        (child, own)
    })
}

fn visit(descent: &mut Descent, node: &Node, edits: &[Edit]) {
    let Node::Branch { height, children } = node else { return };
    for (child, edits) in share(children, edits).filter(|(_, edits)| !edits.is_empty()) {
        if let Some(node) = descent.child(child, *height) {
            visit(descent, &node, edits);
        }
    }
}

struct Editor<'a> {
    pages: &'a mut Pages,
    nodes: HashMap<u64, Rc<Node>>,
    tuning: &'a Tuning,
}

impl Editor<'_> {
    /// The nodes that replace `node` after the edits: none if it is left empty, and several if it
    /// overflows.
    fn edited(&mut self, node: &Node, edits: &[Edit]) -> Result<Vec<Node>> {
        let (height, children) = match node {
            Node::Leaf(items) => {
                let pieces = evenly(merged(items, edits), self.tuning.leaf_items);
                return Ok(pieces.into_iter().map(Node::Leaf).collect());
            }
            Node::Branch { height, children } => (*height, children),
        };
        let mut edited = Vec::with_capacity(children.len());
        for (child, edits) in share(children, edits) {
            if edits.is_empty() {
                edited.push(*child);
                continue;
            }
            let node = self.nodes.remove(&child.page).ok_or(Fault::Damaged)?;
            let nodes = self.edited(&node, edits)?;
            self.pages.delete(Part::Page(child.page));
            edited.extend(self.store(nodes, Some(child.page)));
        }
        Ok(self.branches(height, edited))
    }

    fn branches(&self, height: u8, children: Vec<Child>) -> Vec<Node> {
        let pieces = evenly(children, self.tuning.branch_children);
        pieces.into_iter().map(|children| Node::Branch { height, children }).collect()
    }

    /// Puts each node on a page. The first reuses `page`, if that is given.
    fn store(&mut self, nodes: Vec<Node>, mut page: Option<u64>) -> Vec<Child> {
        let store = |node: Node| {
            let child = node.as_child(page.take().unwrap_or_else(|| self.pages.allocate()))?;
            self.pages.put(Part::Page(child.page), Rc::new(node));
            Some(child)
        };
        nodes.into_iter().filter_map(store).collect()
    }
}

fn merged(mut items: &[Item], edits: &[Edit]) -> Vec<Item> {
    let mut merged = Vec::with_capacity(items.len() + edits.len());
    for (key, new) in edits {
        let (before, rest) = items.split_at(items.partition_point(|item| item.key < *key));
        merged.extend_from_slice(before);
        merged.extend(new);
        items = &rest[usize::from(rest.first().is_some_and(|item| item.key == *key))..];
    }
    merged.extend_from_slice(items);
    merged
}

/// Splits `all` into as few pieces of at most `most` as possible, of about equal size.
fn evenly<T: Clone>(all: Vec<T>, most: usize) -> Vec<Vec<T>> {
    match all.len().div_ceil(most) {
        0 => Vec::new(),
        1 => vec![all],
        pieces => all.chunks(all.len().div_ceil(pieces)).map(<[T]>::to_vec).collect(),
    }
}
