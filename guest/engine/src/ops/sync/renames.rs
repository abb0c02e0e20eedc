//! Merging in the scope renames of another store.

use crate::alias::{Alias, Renames};
use crate::fault::Result;
use crate::keys;
use crate::moment::Moment;
use crate::scopes;
use crate::transaction::Transaction;

pub fn merge(tx: &mut Transaction, others: &Renames) -> Result<()> {
    if others.is_empty() {
        return Ok(());
    }
    let (before, mut all) = (tx.index.renames()?, tx.index.renames()?);
    for (key, other) in others {
        all.entry(key.clone())
            .and_modify(|own| *own = other.max(own).clone())
            .or_insert(other.clone());
    }
    if all == before {
        return Ok(());
    }
    for Alias { name, .. } in before.values().chain(all.values()).filter_map(|it| it.1.clone()) {
        let scope = Some(leads_to(&all, &name)).filter(|scope| *scope != name);
        let alias = scope.map(|scope| Alias { name: name.clone(), scope, is_folder: false });
        tx.changes.aliases.insert(name, alias);
    }
    for folder in scopes::aliases(tx)?.into_iter().filter(|alias| alias.is_folder) {
        let scope = leads_to(&all, &folder.scope);
        if scope != folder.scope {
            tx.changes.aliases.insert(folder.name.clone(), Some(Alias { scope, ..folder }));
        }
    }
    tx.changes.renames = Some(all);
    Ok(())
}

/// Follows a name through the renames. Those made in different stores may form a chain or a cycle.
/// In a cycle, the latest wins.
fn leads_to(renames: &Renames, name: &str) -> String {
    let (mut name, mut path) = (name, Vec::<(&Moment, &Alias)>::new());
    while let Some((moment, Some(alias))) = renames.get(&keys::alias(name)) {
        if let Some(first) = path.iter().position(|&(_, other)| other == alias) {
            return path[first..].iter().max().map_or(name, |(_, latest)| &latest.scope).into();
        }
        path.push((moment, alias));
        name = &alias.scope;
    }
    name.into()
}
