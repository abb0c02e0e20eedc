//! A PostgreSQL database that any number of servers share.
//!
//! Nothing outlives a transaction: no setting, lock or prepared statement. So a pooler such as
//! PgBouncer can give each transaction another connection.

mod connections;
mod password_file;
mod tls;
mod url;

use std::time::Duration;

use connections::{Connector, PATIENCE, describe};
use r2d2::{ManageConnection, Pool};
use tokio_postgres::types::{ToSql, Type};
use tokio_postgres::{Client, IsolationLevel, Row, Transaction};
pub use url::DatabaseUrl;

use super::backend::{
    Answer, Attempt, Backend, NEWER_RELEASE, Rewrite, Wait, key_range, wrong_key,
};
use crate::storage::{Change, Entry, Page, Values};

const VERSION: i32 = 1;
const CONNECTIONS: u32 = 16;
const PARTITIONS: u32 = 16;
/// The deadline of one transaction. A call to a silent server then fails well within its own
/// deadline.
const DEADLINE: Duration = Duration::from_secs(20);
/// The deadline of a transaction whose work grows with the store.
const LONG_DEADLINE: Duration = Duration::from_secs(24 * 3600);
/// The advisory lock that writers share, and that creating the tables or changing the key takes alone.
const LOCK: i64 = 0x4d65_6d6f;

/// Columns that every use of the store checks first. `$1` is the namespace.
const STANDING: &str = "version, fingerprint, coalesce((SELECT revision FROM memorandum_namespaces WHERE name = $1), 0)";

const SCHEMA: &str = r#"
    CREATE TABLE memorandum_settings (version integer NOT NULL, fingerprint text NOT NULL);
    CREATE TABLE memorandum_namespaces (name text COLLATE "C" PRIMARY KEY, revision bigint NOT NULL, next_due bigint);
    CREATE INDEX ON memorandum_namespaces (next_due) WHERE next_due IS NOT NULL;
    CREATE TABLE memorandum_entries (
        namespace text COLLATE "C", key text COLLATE "C", value bytea NOT NULL, PRIMARY KEY (namespace, key)
    ) PARTITION BY HASH (namespace);
"#;

pub struct Postgres {
    pool: Pool<Connector>,
    fingerprint: String,
    location: String,
}

impl Postgres {
    pub fn open(url: &str, fingerprint: String) -> Answer<Self> {
        let store = Self::connect(url, fingerprint).map_err(|error| {
            let cause = describe(&*error);
            let advice = if cause.contains("peer certificate") {
                "; name the authority's certificate with sslrootcert or PGSSLROOTCERT, or use sslmode=prefer"
            } else {
                ""
            };
            format!("PostgreSQL: {cause}{advice}")
        })?;
        store.read("", async |_, _| Ok(()))?;
        Ok(store)
    }

    fn connect(url: &str, fingerprint: String) -> Attempt<Self> {
        let url: DatabaseUrl = url.parse()?;
        let (connector, location) = (Connector::new(&url)?, url.location());
        connector
            .connect()?
            .run(DEADLINE, async |client| create_tables(client, &fingerprint).await)?;
        let pool =
            Pool::builder().max_size(CONNECTIONS).min_idle(Some(0)).connection_timeout(PATIENCE);
        Ok(Self { pool: pool.build_unchecked(connector), fingerprint, location })
    }

    /// Runs `work` after `prelude`, with the namespace's revision, once the fingerprint is checked.
    fn transact<T>(
        &self,
        (isolation, deadline): (IsolationLevel, Duration),
        prelude: &str,
        namespace: &str,
        work: impl AsyncFnOnce(&Transaction, u64) -> Attempt<T>,
    ) -> Answer<T> {
        let attempt = async |client: &mut Client| {
            let transaction = client.build_transaction().isolation_level(isolation).start().await?;
            let checked = async {
                if !prelude.is_empty() {
                    transaction.batch_execute(prelude).await?;
                }
                let query = format!("SELECT {STANDING} FROM memorandum_settings");
                let row = transaction.query_typed_one(&query, &[(&namespace, Type::TEXT)]).await?;
                work(&transaction, self.revision(&row)?).await
            };
            // Wait for the rollback. An idle connection is not driven, so one that was only queued
            // would keep its locks.
            match checked.await {
                Ok(reply) => Ok(transaction.commit().await.map(|()| reply)?),
                Err(error) => {
                    transaction.rollback().await.ok();
                    Err(error)
                }
            }
        };
        self.run(deadline, attempt)
    }

    /// The revision in a row that starts with [`STANDING`]. Fails for a wrong key or a newer
    /// format.
    fn revision(&self, row: &Row) -> Attempt<u64> {
        match (row.try_get(0)?, row.try_get::<_, &str>(1)?) {
            (VERSION, fingerprint) if fingerprint == self.fingerprint => {
                Ok(row.try_get::<_, i64>(2)?.cast_unsigned())
            }
            (VERSION, fingerprint) => Err(wrong_key(fingerprint, &self.fingerprint).into()),
            _ => Err(NEWER_RELEASE.into()),
        }
    }

    fn run<T>(
        &self,
        deadline: Duration,
        attempt: impl AsyncFnOnce(&mut Client) -> Attempt<T>,
    ) -> Answer<T> {
        let connection = self.pool.get().map_err(Into::into);
        let result = connection.and_then(|mut connection| connection.run(deadline, attempt));
        result.map_err(|error| format!("{}: {}", self.location, describe(&*error)))
    }

    fn read<T>(
        &self,
        namespace: &str,
        work: impl AsyncFnOnce(&Transaction, u64) -> Attempt<T>,
    ) -> Answer<T> {
        self.transact((IsolationLevel::RepeatableRead, DEADLINE), "", namespace, work)
    }

    fn write<T>(
        &self,
        lock: Lock,
        work: impl AsyncFnOnce(&Transaction) -> Attempt<T>,
    ) -> Answer<T> {
        let (sharing, patience, deadline) = match lock {
            Lock::Commit(Wait::Briefly) => ("_shared", "100ms", DEADLINE),
            Lock::Commit(Wait::Patiently) => ("_shared", "15s", DEADLINE),
            Lock::Namespace => ("_shared", "30s", LONG_DEADLINE),
            Lock::Everything => ("", "30s", LONG_DEADLINE),
        };
        let prelude = format!(
            "SELECT set_config('synchronous_commit', 'on', true) WHERE current_setting('synchronous_commit') = 'off';
             SET LOCAL lock_timeout = '{patience}'; SET LOCAL idle_in_transaction_session_timeout = '30s';
             SELECT pg_advisory_xact_lock{sharing}({LOCK})"
        );
        let work = async |transaction: &Transaction<'_>, _| work(transaction).await;
        self.transact((IsolationLevel::ReadCommitted, deadline), &prelude, "", work)
    }
}

/// What a write is to change.
enum Lock {
    Commit(Wait),
    Namespace,
    Everything,
}

async fn create_tables(client: &mut Client, fingerprint: &str) -> Attempt<()> {
    let is_missing = "SELECT to_regclass('memorandum_settings') IS NULL";
    if !client.query_typed_one(is_missing, &[]).await?.try_get::<_, bool>(0)? {
        return Ok(());
    }
    let transaction = client.transaction().await?;
    transaction.batch_execute(&format!("SELECT pg_advisory_xact_lock({LOCK})")).await?;
    // Unlike `to_regclass`, this is not answered from a cache that predates the lock.
    let query = "SELECT FROM pg_tables WHERE tablename = 'memorandum_settings' AND schemaname = current_schema()";
    if transaction.query_opt(query, &[]).await?.is_none() {
        transaction.batch_execute(SCHEMA).await?;
        for n in 0..PARTITIONS {
            let partition = format!(
                "CREATE TABLE memorandum_entries_{n} PARTITION OF memorandum_entries
                 FOR VALUES WITH (MODULUS {PARTITIONS}, REMAINDER {n})"
            );
            transaction.batch_execute(&partition).await?;
        }
        let settings = "INSERT INTO memorandum_settings VALUES ($1, $2)";
        transaction.execute(settings, &[&VERSION, &fingerprint]).await?;
    }
    Ok(transaction.commit().await?)
}

impl Backend for Postgres {
    /// A recall makes about twenty of these calls. Each is one unprepared statement, so it takes
    /// one round trip and sees one snapshot without a transaction.
    fn get(&self, namespace: &str, keys: &[String]) -> Answer<Values> {
        let query = format!(
            "SELECT {STANDING}, ARRAY(
                SELECT (SELECT value FROM memorandum_entries WHERE namespace = $1 AND key = asked.key)
                FROM unnest($2) WITH ORDINALITY AS asked (key, place) ORDER BY place
             ) FROM memorandum_settings"
        );
        self.run(DEADLINE, async |client| {
            let parameters: [(&(dyn ToSql + Sync), _); 2] =
                [(&namespace, Type::TEXT), (&keys, Type::TEXT_ARRAY)];
            let row = client.query_typed_one(&query, &parameters).await?;
            Ok(Values { revision: self.revision(&row)?, values: row.try_get(3)? })
        })
    }

    fn scan(&self, namespace: &str, prefix: &str, after: Option<&str>, limit: u32) -> Answer<Page> {
        let (after, start, end) = key_range(prefix, after);
        let query = "SELECT key, value FROM memorandum_entries
                     WHERE namespace = $1 AND key != $2 AND key >= $3 AND key < $4 ORDER BY key LIMIT $5";
        self.read(namespace, async |transaction, revision| {
            let rows = transaction
                .query(query, &[&namespace, &after, &start, &end, &i64::from(limit)])
                .await?;
            let entries =
                rows.iter().map(|row| Ok(Entry { key: row.try_get(0)?, value: row.try_get(1)? }));
            Ok(Page { revision, entries: entries.collect::<Attempt<_>>()? })
        })
    }

    fn commit(&self, namespace: &str, change: &Change, wait: Wait) -> Answer<bool> {
        // The row lock orders a namespace's writers, and the loser's statement matches no row.
        let advance = match change.expected {
            0 => {
                "INSERT INTO memorandum_namespaces SELECT $1, $2, $3 WHERE $4::bigint = 0
                 ON CONFLICT DO NOTHING"
            }
            _ => {
                "UPDATE memorandum_namespaces SET revision = $2, next_due = $3
                 WHERE name = $1 AND revision = $4"
            }
        };
        let apply = "
            WITH deleted AS (DELETE FROM memorandum_entries WHERE namespace = $1 AND key = ANY($2))
            INSERT INTO memorandum_entries SELECT $1, * FROM unnest($3::text[], $4::bytea[])
            ON CONFLICT (namespace, key) DO UPDATE SET value = excluded.value";
        self.write(Lock::Commit(wait), async |transaction| {
            let (next, expected) = (change.next.cast_signed(), change.expected.cast_signed());
            if transaction
                .execute(advance, &[&namespace, &next, &change.next_due, &expected])
                .await?
                == 0
            {
                return Ok(false);
            }
            let (keys, values): (Vec<&str>, Vec<&[u8]>) =
                change.puts.iter().map(|put| (&*put.key, &*put.value)).unzip();
            transaction.execute(apply, &[&namespace, &change.deletes, &keys, &values]).await?;
            Ok(true)
        })
    }

    fn namespaces(&self, due_by: Option<i64>) -> Answer<Vec<String>> {
        let query = "SELECT name FROM memorandum_namespaces WHERE $1::bigint IS NULL OR next_due <= $1 ORDER BY name";
        self.read("", async |transaction, _| {
            Ok(transaction
                .query(query, &[&due_by])
                .await?
                .iter()
                .map(|row| row.try_get(0))
                .collect::<Result<_, _>>()?)
        })
    }

    fn erase(&self, namespace: &str) -> Answer<bool> {
        self.write(Lock::Namespace, async |transaction| {
            let existed = transaction
                .execute("DELETE FROM memorandum_namespaces WHERE name = $1", &[&namespace])
                .await?
                > 0;
            transaction
                .execute("DELETE FROM memorandum_entries WHERE namespace = $1", &[&namespace])
                .await?;
            Ok(existed)
        })
    }

    fn rekey(&self, fingerprint: &str, rewrite: Rewrite) -> Answer<()> {
        self.write(Lock::Everything, async |transaction| {
            let all = transaction
                .bind("SELECT namespace, key, value FROM memorandum_entries", &[])
                .await?;
            let update = transaction
                .prepare(
                    "UPDATE memorandum_entries SET value = $3 WHERE namespace = $1 AND key = $2",
                )
                .await?;
            while let rows @ [_, ..] = &transaction.query_portal(&all, 64).await?[..] {
                for row in rows {
                    let (namespace, key): (&str, &str) = (row.try_get(0)?, row.try_get(1)?);
                    transaction
                        .execute(
                            &update,
                            &[&namespace, &key, &rewrite(namespace, key, row.try_get(2)?)?],
                        )
                        .await?;
                }
            }
            transaction
                .execute("UPDATE memorandum_settings SET fingerprint = $1", &[&fingerprint])
                .await?;
            Ok(())
        })
    }

    fn location(&self) -> String {
        self.location.clone()
    }

    fn bytes_of(&self, namespace: &str) -> Answer<u64> {
        let query = "SELECT coalesce(sum(octet_length(key) + octet_length(value)), 0)::bigint
                     FROM memorandum_entries WHERE namespace = $1";
        self.read(namespace, async |transaction, _| {
            let row = transaction.query_one(query, &[&namespace]).await?;
            Ok(row.try_get::<_, i64>(0)?.unsigned_abs())
        })
    }

    fn bytes(&self) -> Answer<u64> {
        let query = "SELECT sum(pg_total_relation_size(relid))::bigint FROM pg_partition_tree('memorandum_entries')";
        self.read("", async |transaction, _| {
            Ok(transaction.query_one(query, &[]).await?.try_get::<_, i64>(0)?.unsigned_abs())
        })
    }
}
