//! Counting and reading spans.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;
use std::rc::Rc;

use super::item::{Item, Span, Way};
use super::node::{Child, Node};
use crate::fault::{Fault, Result};
use crate::index::pages::Pages;
use crate::keys::Part;

/// A descent of the tree that uses only the nodes in memory, and notes those that it lacks.
pub struct Descent<'a> {
    pages: &'a Pages,
    /// Kept here, as the cache may let go of them before the descent ends.
    nodes: HashMap<u64, Rc<Node>>,
    lacking: BTreeSet<u64>,
    is_damaged: bool,
}

impl<'a> Descent<'a> {
    /// Repeats `attempt` until it lacks no node. After each try, the missing nodes are read in one
    /// storage call.
    pub fn run<T>(
        pages: &'a Pages,
        mut attempt: impl FnMut(&mut Self) -> T,
    ) -> Result<(T, HashMap<u64, Rc<Node>>)> {
        let (nodes, lacking) = Default::default();
        let mut descent = Self { pages, nodes, lacking, is_damaged: false };
        loop {
            let result = attempt(&mut descent);
            if descent.is_damaged {
                return Err(Fault::Damaged);
            } else if descent.lacking.is_empty() {
                return Ok((result, descent.nodes));
            }
            let lacking = std::mem::take(&mut descent.lacking);
            let nodes = pages.read(lacking.iter().copied().map(Part::Page))?;
            descent.nodes.extend(lacking.into_iter().zip(nodes));
        }
    }

    pub fn child(&mut self, child: &Child, parent_height: u8) -> Option<Rc<Node>> {
        let known = self.nodes.get(&child.page).cloned();
        let Some(node) = known.or_else(|| {
            let node = self.pages.held::<Node>(Part::Page(child.page))?;
            self.nodes.insert(child.page, node.clone());
            Some(node)
        }) else {
            self.lacking.insert(child.page);
            return None;
        };
        let fits = node.height().checked_add(1) == Some(parent_height);
        self.is_damaged |= !fits;
        fits.then_some(node)
    }

    fn count(&mut self, node: &Node, span: &Span) -> u64 {
        let (height, children) = match node {
            Node::Leaf(items) => return inside(items, span).len() as u64,
            Node::Branch { height, children } => (*height, children),
        };
        let count = |at: usize| match is_wholly_inside(children, at, span) {
            true => children[at].items,
            false => self.child(&children[at], height).map_or(0, |node| self.count(&node, span)),
        };
        reached(children, span).map(count).fold(0, u64::saturating_add)
    }

    /// Adds to `found` until `wanted` is 0. A missing node that is wholly inside the span counts
    /// against `wanted` too, so that no more nodes are fetched than needed.
    fn read(
        &mut self,
        node: &Node,
        span: &Span,
        way: Way,
        wanted: &mut u64,
        found: &mut Vec<Item>,
    ) {
        let (height, children) = match node {
            Node::Leaf(items) => {
                let items = inside(items, span);
                let taken = (items.len() as u64).min(*wanted);
                match way {
                    Way::Up => found.extend(items.iter().take(taken as usize)),
                    Way::Down => found.extend(items.iter().rev().take(taken as usize)),
                }
                return *wanted -= taken;
            }
            Node::Branch { height, children } => (*height, children),
        };
        let mut reached = reached(children, span);
        while *wanted > 0
            && let Some(at) = if way == Way::Up { reached.next() } else { reached.next_back() }
        {
            match self.child(&children[at], height) {
                Some(node) => self.read(&node, span, way, wanted, found),
                None if is_wholly_inside(children, at, span) => {
                    *wanted = wanted.saturating_sub(children[at].items)
                }
                None => {}
            }
        }
    }
}

fn inside<'i>(items: &'i [Item], span: &Span) -> &'i [Item] {
    let rest = &items[items.partition_point(|item| item.key < span.first)..];
    &rest[..rest.partition_point(|item| item.key <= span.last)]
}

/// The children that may have items of the span.
fn reached(children: &[Child], span: &Span) -> Range<usize> {
    if span.is_empty() {
        return 0..0;
    }
    let up_to = |key| children.partition_point(|child| child.first <= key);
    up_to(span.first).saturating_sub(1)..up_to(span.last)
}

fn is_wholly_inside(children: &[Child], at: usize, span: &Span) -> bool {
    span.first <= children[at].first && children.get(at + 1).is_some_and(|it| it.first <= span.last)
}

pub fn count(pages: &Pages, root: &Node, spans: &[Span]) -> Result<Vec<u64>> {
    let count = |descent: &mut Descent| spans.iter().map(|it| descent.count(root, it)).collect();
    Ok(Descent::run(pages, count)?.0)
}

/// For each span, its first `limit` items when going that way.
pub fn read(
    pages: &Pages,
    root: &Node,
    spans: &[(Span, Way)],
    limit: usize,
) -> Result<Vec<Vec<Item>>> {
    let read = |descent: &mut Descent| {
        let items = |(span, way): &(Span, Way)| {
            let mut found = Vec::new();
            descent.read(root, span, *way, &mut (limit as u64), &mut found);
            found
        };
        spans.iter().map(items).collect()
    };
    Ok(Descent::run(pages, read)?.0)
}
