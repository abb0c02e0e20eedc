//! The rules of `tests/storage-suite.json`, on each back end, with and without a key.
#![cfg(unix)]

use std::collections::HashMap;
use std::net::TcpListener;
use std::os::unix::fs::{MetadataExt, chown};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use memorandum_runtime::storage::{Change, Entry, Failure};
use memorandum_runtime::{EncryptionKey, Store};
use serde_json::{Value, from_value};

fn bytes(value: &Value) -> Option<Vec<u8>> {
    match (value.as_str(), value["hex"].as_str(), value["repeat"].as_str()) {
        (Some(text), ..) => Some(text.into()),
        (_, Some(digits), _) => Some(hex::decode(digits).unwrap()),
        (.., text) => {
            text.map(|text| text.repeat(value["times"].as_u64().unwrap() as usize).into())
        }
    }
}

fn revision(value: &Value) -> u64 {
    value.as_str().unwrap().parse().unwrap()
}

/// `files` is the folder whose bytes erasure answers for, if it does.
fn check_every_rule(open: impl Fn(usize) -> Store, files: Option<&Path>) {
    let suite: Value =
        serde_json::from_str(include_str!("../../../tests/storage-suite.json")).unwrap();
    for (number, rule) in suite["rules"].as_array().unwrap().iter().enumerate() {
        let mut handles = HashMap::new();
        for step in rule["steps"].as_array().unwrap() {
            let context = format!("{}: {step}", rule["name"]);
            let handle = handles.entry(step["handle"].as_u64().unwrap_or(0));
            let storage = handle
                .or_insert_with(|| open(number).namespace(&number.to_string()).unwrap())
                .clone();
            let items = |name: &str| step[name].as_array().unwrap().iter();
            match step["op"].as_str().unwrap() {
                "reopen" => handles.clear(),
                "get" => {
                    let reply = storage
                        .get(&from_value::<Vec<String>>(step["keys"].clone()).unwrap())
                        .unwrap();
                    assert_eq!(reply.revision, revision(&step["revision"]), "{context}");
                    assert!(reply.values.into_iter().eq(items("values").map(bytes)), "{context}");
                }
                "scan" => {
                    let (prefix, limit) =
                        (step["prefix"].as_str().unwrap(), step["limit"].as_u64().unwrap());
                    let page = storage.scan(prefix, step["after"].as_str(), limit as u32).unwrap();
                    let expected = items("entries").map(|pair| Entry {
                        key: from_value(pair[0].clone()).unwrap(),
                        value: bytes(&pair[1]).unwrap(),
                    });
                    assert_eq!(page.revision, revision(&step["revision"]), "{context}");
                    assert!(page.entries.into_iter().eq(expected), "{context}");
                }
                "commit" => {
                    let puts = step["puts"].as_object().unwrap().iter();
                    let result = storage.commit(Change {
                        expected: revision(&step["expected"]),
                        next: revision(&step["next"]),
                        puts: puts
                            .map(|(key, value)| Entry {
                                key: key.clone(),
                                value: bytes(value).unwrap(),
                            })
                            .collect(),
                        deletes: from_value(step["deletes"].clone()).unwrap(),
                        erase: step["erase"] == true,
                        next_due: None,
                    });
                    assert_eq!(
                        result,
                        if step["result"] == "ok" { Ok(()) } else { Err(Failure::Conflict) },
                        "{context}"
                    );
                }
                "search" => {
                    if let Some(folder) = files {
                        // Another process reads, as closing a file here would drop SQLite's locks on it.
                        let text = step["text"].as_str().unwrap();
                        let found = Command::new("grep")
                            .args(["-rqaF", "--", text])
                            .arg(folder.join(number.to_string()))
                            .status();
                        assert_eq!(
                            found.unwrap().code(),
                            Some(i32::from(step["found"] == false)),
                            "{context}"
                        );
                    }
                }
                _ => panic!("an unknown step in {context}"),
            }
        }
    }
}

#[test]
fn sqlite_keeps_the_rules() {
    let folder = tempfile::tempdir().unwrap();
    let open = |rule| Store::sqlite(folder.path().join(format!("{rule}/store.db")), None).unwrap();
    check_every_rule(open, Some(folder.path()));
}

#[test]
fn encrypted_sqlite_keeps_the_rules() {
    let folder = tempfile::tempdir().unwrap();
    check_every_rule(
        |_| {
            Store::sqlite(folder.path().join("store.db"), Some(EncryptionKey::from([7; 32])))
                .unwrap()
        },
        None,
    );
}

/// A PostgreSQL server on a free loopback port.
struct Cluster(tempfile::TempDir);

impl Cluster {
    const NOBODY: u32 = 65534;

    fn run(&self, program: &str, arguments: &[&str]) -> bool {
        let folder = Command::new("pg_config")
            .arg("--bindir")
            .output()
            .expect("PostgreSQL is installed")
            .stdout;
        let mut command =
            Command::new(PathBuf::from(String::from_utf8(folder).unwrap().trim()).join(program));
        // The server refuses to run as root.
        if [0, Self::NOBODY].contains(&self.0.path().metadata().unwrap().uid()) {
            chown(self.0.path(), Some(Self::NOBODY), None).unwrap();
            command.uid(Self::NOBODY).gid(Self::NOBODY);
        }
        command
            .current_dir(self.0.path())
            .args(["-D", "data"])
            .args(arguments)
            .output()
            .unwrap()
            .status
            .success()
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        self.run("pg_ctl", &["stop", "-m", "immediate"]);
    }
}

#[test]
fn postgres_keeps_the_rules() {
    let cluster = Cluster(tempfile::tempdir().unwrap());
    let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    assert!(cluster.run("initdb", &["-U", "tester", "-A", "trust", "--no-sync"]));
    assert!(
        cluster
            .run("pg_ctl", &["start", "-l", "log", "-o", &format!("-h 127.0.0.1 -p {port} -k ''")])
    );
    check_every_rule(
        |_| Store::postgres(&format!("postgres://tester@127.0.0.1:{port}/postgres"), None).unwrap(),
        None,
    );
}
