//! Which scopes a caller reads.

use crate::fault::Result;
use crate::index::{Card, Index, Term};
use crate::input;
use crate::record::Record;

/// The scope that a caller means by this name, which may be an earlier one. A blank name is none.
pub fn scope(index: &Index, field: &str, name: &Option<String>) -> Result<Option<String>> {
    input::name(field, name)?.map(|name| index.scope_named(name)).transpose()
}

/// A caller's scope. It reads that scope and unscoped memories; without one, it reads all.
#[derive(Clone, Copy)]
pub struct Reach(Option<Term>);

impl Reach {
    pub const ALL: Self = Self(None);

    pub fn new(index: &Index, name: &Option<String>) -> Result<Self> {
        Ok(Self(scope(index, "scope", name)?.map(|scope| Term::name(Some(&scope)))))
    }

    pub fn widened_if(self, all_scopes: bool) -> Self {
        if all_scopes { Self::ALL } else { self }
    }

    pub fn is_scoped(self) -> bool {
        self.0.is_some()
    }

    /// The caller's own scope and then [`Term::NONE`], or `None` if the caller reads every scope.
    pub fn scopes(self) -> Option<[Term; 2]> {
        self.0.map(|own| [own, Term::NONE])
    }

    fn includes(self, scope: Term) -> bool {
        self.0.is_none_or(|own| scope == own || scope == Term::NONE)
    }

    pub fn admits(self, card: &Card) -> bool {
        self.includes(card.scope)
    }

    pub fn reads(self, record: &Record) -> bool {
        self.includes(Term::name(record.scope.as_deref()))
    }

    /// Whether this is the caller's own scope. For a caller without one, every scope is.
    pub fn is_home(self, scope: Term) -> bool {
        self.0.is_none_or(|own| scope == own)
    }

    pub fn owns(self, card: &Card) -> bool {
        self.0 == Some(card.scope)
    }
}
