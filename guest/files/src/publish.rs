//! Every change to the folder: commits, compactions and the sweep that follows one.
//!
//! A draft is published under the next free name, by a call that fails if the name is taken. That
//! is a compare-and-swap, unless a slow run finds a name free *again* after a sweep. Two rules
//! prevent it:
//!
//! 1. A run creates its draft, empty, and only then checks that its generation is the latest.
//! 2. A sweep starts after a newer generation exists, and removes drafts before what they aim at.
//!
//! So a draft either fails the check, or is gone before its name is free. For the same reason no
//! value is ever written to a draft that an erasure has missed.

use std::collections::BTreeMap;

use crate::fault::Result;
use crate::folder::{File, Folder, ROOT};
use crate::generation::Generation;
use crate::layout::{self, BASE};
use crate::table::{Sequel, Writer};

/// Compaction holds about this many keys, and bytes of values, at a time.
const BATCH_KEYS: usize = 4096;
const BATCH_BYTES: u64 = 4 << 20;

pub struct Commit<'a> {
    pub revision: u64,
    pub sequel: Sequel,
    /// `None` deletes the key.
    pub entries: BTreeMap<&'a str, Option<&'a [u8]>>,
}

/// Adds a commit to an unsealed generation, durably. False if another run's commit came first.
pub fn commit(folder: &Folder, onto: &Generation, commit: &Commit) -> Result<bool> {
    let draft = layout::new_commit_draft(onto.number);
    let file = match folder.create(&draft) {
        Err(_) if is_superseded(folder, onto)? => return Ok(false),
        file => file?,
    };
    let linked = link_commit(folder, onto, file, commit);
    // If this fails, the draft is removed later with its generation.
    let _ = folder.remove_file(&draft);
    if !linked? {
        return Ok(false);
    }
    match folder.sync_directory(&layout::generation(onto.number)) {
        // Already swept, so the commit is durable in the next base.
        Err(fault) if fault.is_missing() => Ok(true),
        synced => synced.map(|()| true),
    }
}

fn link_commit(folder: &Folder, onto: &Generation, draft: File, commit: &Commit) -> Result<bool> {
    if is_superseded(folder, onto)? {
        return Ok(false);
    }
    if onto.tip == BASE {
        // The run that published this generation may not have lived to make its name durable.
        folder.sync_directory(ROOT)?;
    }
    let path = draft.path().to_owned();
    let mut writer = Writer::new(draft);
    for (key, value) in &commit.entries {
        writer.add(key, *value)?;
    }
    writer.finish(commit.revision, commit.sequel)?;
    folder.link(&path, &layout::table(onto.number, onto.tip + 1))
}

/// Makes sure that a sealed generation has a successor. Several runs may try at once.
pub fn successor(folder: &Folder, sealed: &Generation) -> Result<()> {
    let draft = layout::new_generation_draft(sealed.number + 1);
    let published = folder.create_directory(&draft).and_then(|()| {
        if is_superseded(folder, sealed)? {
            return Ok(());
        }
        write_base(folder, sealed, folder.create(&format!("{draft}/{BASE}"))?)?;
        folder.sync_directory(&draft)?;
        // Fails if the name is taken, because a generation is never empty.
        folder.rename(&draft, &layout::generation(sealed.number + 1))
    });
    // If this fails, a later sweep removes the draft.
    let _ = folder.remove_directory(&draft, layout::is_commit_draft);
    match published {
        Err(_) if is_superseded(folder, sealed)? => Ok(()),
        outcome => outcome,
    }
}

fn write_base(folder: &Folder, sealed: &Generation, file: File) -> Result<()> {
    let mut writer = Writer::new(file);
    let mut after = None;
    loop {
        let entries = sealed.list(folder, "", after, BATCH_KEYS)?;
        let Some(&(last, _)) = entries.last() else {
            return writer.finish(sealed.revision, Sequel::Append);
        };
        after = Some(last);

        let mut rest = entries.as_slice();
        while !rest.is_empty() {
            let (mut count, mut bytes) = (0, 0u64);
            while count < rest.len() && bytes < BATCH_BYTES {
                bytes = bytes.saturating_add(rest[count].1.span.length);
                count += 1;
            }
            let (batch, later) = rest.split_at(count);
            let values = sealed.read(folder, batch.iter().map(|(_, place)| *place))?;
            for ((key, _), value) in batch.iter().zip(&values) {
                writer.add(key, Some(value.as_slice()))?;
            }
            rest = later;
        }
    }
}

/// Removes the generations before `kept`, and the drafts that can no longer be published.
pub fn sweep(folder: &Folder, kept: &Generation) -> Result<()> {
    let names = folder.list(ROOT)?;
    let drafts = names.iter().filter(|name| {
        layout::generation_draft_number(name).is_some_and(|number| number <= kept.number)
    });
    let generations = names
        .iter()
        .filter(|name| layout::generation_number(name).is_some_and(|number| number < kept.number));
    let leftovers: Vec<&String> = drafts.chain(generations).collect();
    if !leftovers.is_empty() {
        // A power loss must not keep the removals and lose the generation that allows them.
        folder.sync_directory(ROOT)?;
    }
    leftovers.iter().try_for_each(|name| folder.remove_directory(name, layout::is_commit_draft))
}

pub fn is_superseded(folder: &Folder, generation: &Generation) -> Result<bool> {
    Ok(layout::latest_generation(folder)? != generation.number)
}
