//! SQLite moves rows between pages as they come and go. None of those copies may outlive an erasure.

use std::collections::BTreeSet;
use std::process::Command;

use memorandum_runtime::Store;
use memorandum_runtime::storage::{Change, Entry};

const COMMITS: u64 = 1000;
const WRITES: usize = 20;

#[test]
fn after_much_churn_the_files_hold_the_live_values_and_no_others() {
    let folder = tempfile::tempdir().unwrap();
    let store = Store::sqlite(folder.path().join("store.db"), None).unwrap();
    let storage = store.namespace("a").unwrap();
    let mut rng = fastrand::Rng::with_seed(1);
    // Each key, with the mark that its value repeats.
    let mut live: Vec<(String, String)> = Vec::new();
    for next in 1..=COMMITS {
        let erase = next == COMMITS;
        let (puts, deletes) = Default::default();
        let mut change = Change { expected: next - 1, next, puts, deletes, erase, next_due: None };
        let mut written = Vec::new();
        for number in 0..WRITES {
            let mark = format!("<{next}.{number}>");
            let recent = live.len().saturating_sub(300)..live.len();
            let old = (!live.is_empty() && rng.bool()).then(|| live.remove(rng.usize(recent)).0);
            match old {
                Some(key) if rng.bool() => change.deletes.push(key),
                old => {
                    let key = old.unwrap_or_else(|| format!("key{next}.{number}"));
                    let value = mark.repeat(rng.usize(10..120)).into();
                    change.puts.push(Entry { key: key.clone(), value });
                    written.push((key, mark));
                }
            }
        }
        live.append(&mut written);
        storage.commit(change).unwrap();
    }

    // Another process reads, as closing a file here would drop SQLite's locks on it.
    let grep =
        Command::new("grep").args(["-rahoE", r"<[0-9]+\.[0-9]+>"]).arg(folder.path()).output();
    let found = String::from_utf8(grep.unwrap().stdout).unwrap();
    let (found, live): (BTreeSet<_>, BTreeSet<_>) =
        (found.lines().collect(), live.iter().map(|(_, mark)| &mark[..]).collect());
    assert_eq!(found.symmetric_difference(&live).collect::<Vec<_>>(), [&""; 0]);
}
