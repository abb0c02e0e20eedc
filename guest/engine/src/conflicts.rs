//! Memories that were stored apart and cannot both be current: two values of one key, two
//! corrections of one fact, or one fact twice.
//!
//! The later one wins. That *verdict* depends only on what callers stated, and is recomputed
//! whenever a sync changes that, so stores agree in whatever order they meet. It becomes an
//! ordinary, *stated* link when someone decides on the pair, or corrects, moves or forgets either
//! memory.

use std::collections::{BTreeMap, BTreeSet};

use crate::edits;
use crate::extras::Verdict;
use crate::fault::Result;
use crate::id::Id;
use crate::index::Term;
use crate::instant::Instant;
use crate::keys::Seq;
use crate::links::End;
use crate::record::{Life, Record};
use crate::transaction::Transaction;

/// The terms that the record shares with any record that it could conflict with.
pub fn groups(record: &Record) -> Vec<Term> {
    let is_plain = record.thread.is_none() && record.extras.speaker().is_none();
    let lineage = record.extras.lineage().map(Term::lineage);
    match Term::open_key(record) {
        Some(key) => vec![key],
        None => lineage.into_iter().chain(is_plain.then(|| Term::substance(record))).collect(),
    }
}

/// Recomputes the verdicts around these records. They may be old copies, since edited or erased.
pub fn decide(tx: &mut Transaction, changed: &[Record]) -> Result<()> {
    let all = parties(tx, changed)?;
    let mut stated: Vec<Record> =
        all.values().map(|it| edits::stated(it.clone(), tx.now)).collect();
    stated.sort_by_key(rank);
    let mut members = BTreeMap::<Term, Vec<usize>>::new();
    for (at, record) in stated.iter().enumerate().filter(|(_, it)| !edits::links(it).end().settled)
    {
        groups(record).into_iter().for_each(|group| members.entry(group).or_default().push(at));
    }
    let mut winners = BTreeMap::<usize, usize>::new();
    for members in members.values() {
        for (n, &loser) in members.iter().enumerate() {
            if let Some(&it) =
                members[n + 1..].iter().find(|&&it| overrules(&stated[it], &stated[loser]))
            {
                winners.entry(loser).and_modify(|other| *other = it.min(*other)).or_insert(it);
            }
        }
    }
    let mut verdicts = vec![Verdict::default(); stated.len()];
    for (&loser, &winner) in &winners {
        verdicts[loser].lost_to = Some(stated[winner].id);
        verdicts[winner].won_over.push(stated[loser].id);
    }
    for (at, verdict) in verdicts.into_iter().enumerate() {
        if all[&stated[at].id].extras.verdict().unwrap_or_default() != verdict {
            let winner = winners.get(&at).map(|&it| &stated[it].life);
            let record = judged(stated[at].clone(), verdict, winner, tx.now);
            // The other store may have both memories, and has to look at them too.
            tx.changes.announced.insert(record.id);
            tx.changes.merged.insert(record.seq);
            tx.put(record);
        }
    }
    Ok(())
}

/// Every stored record that shares a group or a verdict with these, or with one that does.
fn parties(tx: &mut Transaction, changed: &[Record]) -> Result<BTreeMap<Id, Record>> {
    let (mut all, mut seen, mut waiting) = (BTreeMap::new(), BTreeSet::new(), changed.to_vec());
    while let Some(record) = waiting.pop() {
        let mut found = Vec::new();
        for group in groups(&record).into_iter().filter(|&group| seen.insert(group)) {
            let members: BTreeSet<Seq> = tx.glimpses(group)?.map(|it| it.seq).collect();
            if members.len() > 1 {
                found.extend(tx.records(members)?);
            }
        }
        if let Some(verdict) = record.extras.verdict() {
            for id in verdict.parties().chain([record.id]).filter(|id| !all.contains_key(id)) {
                found.extend(tx.by_id(id)?);
            }
        }
        waiting.extend(found.into_iter().filter(|it| all.insert(it.id, it.clone()).is_none()));
    }
    Ok(all)
}

fn start(life: &Life) -> Instant {
    life.validity.from.map_or(life.recorded_at, |from| from.max(life.recorded_at))
}

/// Orders the records of a conflict, the winner last. If one fact was stored twice, a copy that is
/// pinned or never expires wins, even over a later one.
fn rank(record: &Record) -> impl Ord + use<> {
    let (life, is_plain) =
        (&record.life, record.key.is_none() && record.extras.lineage().is_none());
    let worth = (is_plain && record.extras.is_pinned(), is_plain && life.expires_at.is_none());
    (worth, life.validity.from.unwrap_or(life.recorded_at), life.recorded_at, record.id)
}

/// Whether `winner` supersedes `loser`. They share a group, and `winner` has the higher rank.
fn overrules(winner: &Record, loser: &Record) -> bool {
    let are_linked = |a: &Record, b: &Record| a.is_linked_to(b) || b.is_linked_to(a);
    let were_kept =
        |a: &Record, b: &Record| a.key.is_none() && a.extras.kept_with().contains(&b.id);
    // An imported file may say the same thing twice, which is no conflict.
    let came_together = winner.key.is_none()
        && (&winner.text, winner.life.recorded_at) == (&loser.text, loser.life.recorded_at);
    winner.scope == loser.scope
        && winner.life.tenure().overlaps(loser.life.tenure())
        && loser.life.superseded_at.is_none_or(|end| start(&winner.life) < end)
        && !(are_linked(winner, loser) || were_kept(winner, loser) || were_kept(loser, winner))
        && !came_together
}

fn judged(mut record: Record, verdict: Verdict, winner: Option<&Life>, now: Instant) -> Record {
    record.extras.set_links(Some(edits::links(&record)));
    record.supersedes.extend(&verdict.won_over);
    record.superseded_by.extend(verdict.lost_to);
    record.extras.set_verdict(verdict);
    if let Some(winner) = winner {
        let at = start(winner).max(record.life.recorded_at);
        record.life.superseded_at = Some(record.life.superseded_at.map_or(at, |own| own.min(at)));
        // A winner that started when it was recorded is current already, even if its clock ran
        // ahead of ours.
        record.life.settled |= start(winner) == winner.recorded_at || start(winner) <= now;
    }
    record
}

/// Turns the verdicts that involve this record into stated links.
pub fn confirm(tx: &mut Transaction, seq: Seq) -> Result<()> {
    let mut waiting = Vec::from_iter(tx.record(seq)?);
    while let Some(mut record) = waiting.pop() {
        let Some(verdict) = record.extras.verdict() else { continue };
        record.extras.set_verdict(Verdict::default());
        tx.put(record);
        for id in verdict.parties() {
            waiting.extend(tx.by_id(id)?);
        }
    }
    Ok(())
}

/// The parts of a record that a verdict depends on.
fn grounds(record: &Record) -> impl PartialEq + '_ {
    let links = (&record.supersedes, &record.superseded_by, record.extras.kept_with());
    (groups(record), links, Life { settled: false, ..record.life }, record.extras.is_pinned())
}

/// Calls [`confirm`] for every record whose edit in this transaction could change a verdict.
pub fn confirm_edited(tx: &mut Transaction) -> Result<()> {
    let judged = tx.changes.records.values().filter(|it| it.extras.verdict().is_some());
    let judged: Vec<Record> =
        judged.filter(|it| !tx.changes.merged.contains(&it.seq)).cloned().collect();
    for (old, new) in tx.index.records(judged.iter().map(|it| it.seq))?.into_iter().zip(judged) {
        if old.is_some_and(|old| grounds(&old) != grounds(&new)) {
            confirm(tx, new.seq)?;
        }
    }
    Ok(())
}

/// If one of the two has lost to the other, removes that link so that a person can decide. Their
/// other verdicts are confirmed.
pub fn reopen(tx: &mut Transaction, both: [Record; 2]) -> Result<[Record; 2]> {
    let has_lost =
        |at: usize| both[at].extras.verdict().and_then(|it| it.lost_to) == Some(both[1 - at].id);
    if let Some(at) = (0..2).find(|&at| has_lost(at)) {
        let End { at: superseded_at, settled } = edits::links(&both[at]).end();
        confirm(tx, both[at].seq)?;
        let (mut loser, mut winner) = (tx.current(both[at].seq)?, tx.current(both[1 - at].seq)?);
        loser.superseded_by.retain(|&id| id != winner.id);
        winner.supersedes.retain(|&id| id != loser.id);
        loser.life = Life { superseded_at, settled, ..loser.life };
        tx.put(loser);
        tx.put(winner);
    }
    Ok([tx.current(both[0].seq)?, tx.current(both[1].seq)?])
}

/// The memories that are in conflict with these only because they say the same.
pub fn twins(tx: &mut Transaction, records: &[Record]) -> Result<Vec<Record>> {
    let (mut twins, mut waiting) = (Vec::<Record>::new(), records.to_vec());
    while let Some(record) = waiting.pop() {
        for id in record.extras.verdict().unwrap_or_default().parties() {
            let twin = tx
                .by_id(id)?
                .filter(|it| it.text == record.text && twins.iter().all(|other| other.id != id));
            waiting.extend(twin.clone());
            twins.extend(twin);
        }
    }
    Ok(twins)
}
