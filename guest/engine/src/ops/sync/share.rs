//! Which memories a sync covers.

use crate::fault::{Fault, Result};
use crate::id::Id;
use crate::index::{Card, Flag, Index, Term};
use crate::mark::Mark;
use crate::request::Caller;
use crate::{input, reach};

/// The facts of one scope, or everything.
#[derive(Clone, Copy)]
pub struct Share(Option<Term>);

impl Share {
    /// A caller that has a scope can share only that one.
    pub fn new(index: &Index, asked: &Option<String>, caller: &Caller) -> Result<Self> {
        let (asked, own) = (input::name("scope", asked)?, input::name("scope", &caller.scope)?);
        if own.is_some() && asked != own {
            return Err(Fault::invalid(
                "this caller has a scope, and can sync only that one; name it",
            ));
        }
        // Refuse an alias: the shared scope may have been merged into a personal one.
        if reach::scope(index, "scope", &asked)? != asked {
            return Err(Fault::invalid(
                "that scope has been renamed or merged, so nothing was shared; give it one name in both stores, and sync under that",
            ));
        }
        Ok(Self(asked.map(|name| Term::name(Some(&name)))))
    }

    pub fn is_whole(self) -> bool {
        self.0.is_none()
    }

    /// Whether the share covers this scope, as `mark::shared_in` gives it.
    pub fn has(self, scope: Term) -> bool {
        self.0.is_none_or(|own| own == scope)
    }

    pub fn has_mark(self, id: Id, mark: &Mark) -> bool {
        self.0.is_none_or(|own| Mark::tag(id, own) == mark.tag)
    }

    pub fn admits(self, card: &Card) -> bool {
        self.has(if card.is(Flag::Turn) { Term::NONE } else { card.scope })
    }
}
