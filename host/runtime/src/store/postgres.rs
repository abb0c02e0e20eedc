//! A PostgreSQL database that any number of servers share.

use std::time::Duration;

use postgres::config::Host;
use postgres::{Config, IsolationLevel, Transaction};
use r2d2::Pool;
use r2d2_postgres::PostgresConnectionManager;
use rustls_platform_verifier::BuilderVerifierExt;
use tokio_postgres_rustls::MakeRustlsConnect;

use super::{Answer, Attempt, Backend, NEWER_RELEASE, Rewrite, key_range, wrong_key};
use crate::storage::{Change, Entry, Page, Values};

const VERSION: i32 = 1;
const CONNECTIONS: u32 = 16;
const PARTITIONS: u32 = 16;
const PATIENCE: Duration = Duration::from_secs(5);
/// The advisory lock that writers share, and that creating the tables or changing the key takes alone.
const LOCK: i64 = 0x4d65_6d6f;

const SCHEMA: &str = r#"
    CREATE TABLE memorandum_settings (version integer NOT NULL, fingerprint text NOT NULL);
    CREATE TABLE memorandum_namespaces (name text COLLATE "C" PRIMARY KEY, revision bigint NOT NULL, next_due bigint);
    CREATE INDEX ON memorandum_namespaces (next_due) WHERE next_due IS NOT NULL;
    CREATE TABLE memorandum_entries (
        namespace text COLLATE "C", key text COLLATE "C", value bytea NOT NULL, PRIMARY KEY (namespace, key)
    ) PARTITION BY HASH (namespace);
"#;

pub struct Postgres {
    pool: Pool<PostgresConnectionManager<MakeRustlsConnect>>,
    fingerprint: String,
    location: String,
}

impl Postgres {
    pub fn open(url: &str, fingerprint: String) -> Answer<Self> {
        let store = Self::connect(url, fingerprint).map_err(|error| {
            let cause = describe(&*error);
            let advice = if cause.contains("certificate") || cause.contains("sslrootcert") {
                "; name the authority's certificate in SSL_CERT_FILE, or use sslmode=disable"
            } else {
                ""
            };
            format!("PostgreSQL: {cause}{advice}")
        })?;
        store.read("", |_, _| Ok(()))?;
        Ok(store)
    }

    fn connect(url: &str, fingerprint: String) -> Attempt<Self> {
        // The driver knows no `verify-` modes, and whenever TLS is used here, it is verified in full.
        let url = url
            .replace("sslmode=verify-full", "sslmode=require")
            .replace("sslmode=verify-ca", "sslmode=require");
        let mut config: Config = url.parse()?;
        config
            .connect_timeout(PATIENCE)
            .keepalives_idle(Duration::from_secs(30))
            .tcp_user_timeout(Duration::from_secs(30));
        let tls = rustls::ClientConfig::builder_with_provider(crate::tls::provider());
        let tls = MakeRustlsConnect::new(
            tls.with_safe_default_protocol_versions()?
                .with_platform_verifier()?
                .with_no_client_auth(),
        );

        let mut client = config.connect(tls.clone())?;
        let mut transaction = client.transaction()?;
        let is_missing = |t: &mut Transaction| {
            t.query_one("SELECT to_regclass('memorandum_settings') IS NULL", &[])?.try_get(0)
        };
        if is_missing(&mut transaction)? {
            transaction.batch_execute(&format!("SELECT pg_advisory_xact_lock({LOCK})"))?;
            // Unlike `to_regclass`, this is not answered from a cache that predates the lock.
            let query = "SELECT FROM pg_tables WHERE tablename = 'memorandum_settings' AND schemaname = current_schema()";
            if transaction.query_opt(query, &[])?.is_none() {
                create_tables(&mut transaction, &fingerprint)?;
            }
        }
        transaction.commit()?;

        let host = match config.get_hosts().first() {
            Some(Host::Tcp(name)) => name.as_str(),
            _ => "",
        };
        let port = config.get_ports().first().unwrap_or(&5432);
        let location =
            format!("postgres://{host}:{port}/{}", config.get_dbname().unwrap_or_default());
        let pool =
            Pool::builder().max_size(CONNECTIONS).min_idle(Some(0)).connection_timeout(PATIENCE);
        Ok(Self {
            pool: pool.build_unchecked(PostgresConnectionManager::new(config, tls)),
            fingerprint,
            location,
        })
    }

    /// Runs `work` after `prelude`, with the namespace's revision, once the fingerprint is checked.
    fn transact<T>(
        &self,
        isolation: IsolationLevel,
        prelude: &str,
        namespace: &str,
        work: impl FnOnce(Transaction, u64) -> Attempt<T>,
    ) -> Answer<T> {
        let attempt = || {
            let mut client = self.pool.get()?;
            let mut transaction = client.build_transaction().isolation_level(isolation).start()?;
            if !prelude.is_empty() {
                transaction.batch_execute(prelude)?;
            }
            let query = "SELECT version, fingerprint, coalesce((SELECT revision FROM memorandum_namespaces WHERE name = $1), 0)
                         FROM memorandum_settings";
            let row = transaction.query_one(query, &[&namespace])?;
            match (row.try_get(0)?, row.try_get::<_, &str>(1)?) {
                (VERSION, fingerprint) if fingerprint == self.fingerprint => {
                    work(transaction, row.try_get::<_, i64>(2)?.cast_unsigned())
                }
                (VERSION, fingerprint) => Err(wrong_key(fingerprint, &self.fingerprint).into()),
                _ => Err(NEWER_RELEASE.into()),
            }
        };
        attempt().map_err(|error| format!("{}: {}", self.location, describe(&*error)))
    }

    fn read<T>(
        &self,
        namespace: &str,
        work: impl FnOnce(&mut Transaction, u64) -> Attempt<T>,
    ) -> Answer<T> {
        self.transact(IsolationLevel::RepeatableRead, "", namespace, |mut transaction, revision| {
            work(&mut transaction, revision)
        })
    }

    /// Commits if `work` returns true.
    fn write(
        &self,
        alone: bool,
        work: impl FnOnce(&mut Transaction) -> Attempt<bool>,
    ) -> Answer<bool> {
        let prelude = format!(
            "SELECT set_config('synchronous_commit', 'on', true) WHERE current_setting('synchronous_commit') = 'off';
             SET LOCAL lock_timeout = '30s'; SET LOCAL idle_in_transaction_session_timeout = '30s';
             SELECT pg_advisory_xact_lock{}({LOCK})",
            if alone { "" } else { "_shared" }
        );
        self.transact(IsolationLevel::ReadCommitted, &prelude, "", |mut transaction, _| {
            let commits = work(&mut transaction)?;
            if commits {
                transaction.commit()?;
            }
            Ok(commits)
        })
    }
}

fn create_tables(transaction: &mut Transaction, fingerprint: &str) -> Attempt<()> {
    transaction.batch_execute(SCHEMA)?;
    for n in 0..PARTITIONS {
        transaction.batch_execute(&format!(
            "CREATE TABLE memorandum_entries_{n} PARTITION OF memorandum_entries
             FOR VALUES WITH (MODULUS {PARTITIONS}, REMAINDER {n})"
        ))?;
    }
    transaction
        .execute("INSERT INTO memorandum_settings VALUES ($1, $2)", &[&VERSION, &fingerprint])?;
    Ok(())
}

/// The driver's errors keep the reason in their source.
fn describe(error: &dyn std::error::Error) -> String {
    error.source().map_or_else(|| error.to_string(), |source| format!("{error}: {source}"))
}

impl Backend for Postgres {
    fn get(&self, namespace: &str, keys: &[String]) -> Answer<Values> {
        let query = "
            SELECT (SELECT value FROM memorandum_entries WHERE namespace = $1 AND key = asked.key)
            FROM unnest($2::text[]) WITH ORDINALITY AS asked (key, place) ORDER BY place";
        self.read(namespace, |transaction, revision| {
            let rows = if keys.is_empty() {
                Vec::new()
            } else {
                transaction.query(query, &[&namespace, &keys])?
            };
            Ok(Values {
                revision,
                values: rows.iter().map(|row| row.try_get(0)).collect::<Result<_, _>>()?,
            })
        })
    }

    fn scan(&self, namespace: &str, prefix: &str, after: Option<&str>, limit: u32) -> Answer<Page> {
        let (after, start, end) = key_range(prefix, after);
        let query = "SELECT key, value FROM memorandum_entries
                     WHERE namespace = $1 AND key != $2 AND key >= $3 AND key < $4 ORDER BY key LIMIT $5";
        self.read(namespace, |transaction, revision| {
            let rows =
                transaction.query(query, &[&namespace, &after, &start, &end, &i64::from(limit)])?;
            let entries =
                rows.iter().map(|row| Ok(Entry { key: row.try_get(0)?, value: row.try_get(1)? }));
            Ok(Page { revision, entries: entries.collect::<Attempt<_>>()? })
        })
    }

    fn commit(&self, namespace: &str, change: &Change) -> Answer<bool> {
        // The row's lock orders a namespace's writers, and the loser matches nothing.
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
        self.write(false, |transaction| {
            let (next, expected) = (change.next.cast_signed(), change.expected.cast_signed());
            if transaction.execute(advance, &[&namespace, &next, &change.next_due, &expected])? == 0
            {
                return Ok(false);
            }
            let (keys, values): (Vec<&str>, Vec<&[u8]>) =
                change.puts.iter().map(|put| (&*put.key, &*put.value)).unzip();
            transaction.execute(apply, &[&namespace, &change.deletes, &keys, &values])?;
            Ok(true)
        })
    }

    fn namespaces(&self, due_by: Option<i64>) -> Answer<Vec<String>> {
        let query = "SELECT name FROM memorandum_namespaces WHERE $1::bigint IS NULL OR next_due <= $1 ORDER BY name";
        self.read("", |transaction, _| {
            Ok(transaction
                .query(query, &[&due_by])?
                .iter()
                .map(|row| row.try_get(0))
                .collect::<Result<_, _>>()?)
        })
    }

    fn erase(&self, namespace: &str) -> Answer<bool> {
        self.write(false, |transaction| {
            let existed = transaction
                .execute("DELETE FROM memorandum_namespaces WHERE name = $1", &[&namespace])?
                > 0;
            transaction
                .execute("DELETE FROM memorandum_entries WHERE namespace = $1", &[&namespace])?;
            Ok(existed)
        })
    }

    fn rekey(&self, fingerprint: &str, rewrite: Rewrite) -> Answer<()> {
        let rekeyed = self.write(true, |transaction| {
            let all =
                transaction.bind("SELECT namespace, key, value FROM memorandum_entries", &[])?;
            let update = transaction.prepare(
                "UPDATE memorandum_entries SET value = $3 WHERE namespace = $1 AND key = $2",
            )?;
            while let rows @ [_, ..] = &transaction.query_portal(&all, 64)?[..] {
                for row in rows {
                    let (namespace, key): (&str, &str) = (row.try_get(0)?, row.try_get(1)?);
                    transaction.execute(
                        &update,
                        &[&namespace, &key, &rewrite(namespace, key, row.try_get(2)?)?],
                    )?;
                }
            }
            transaction
                .execute("UPDATE memorandum_settings SET fingerprint = $1", &[&fingerprint])?;
            Ok(true)
        });
        rekeyed.map(drop)
    }

    fn location(&self) -> String {
        self.location.clone()
    }

    fn bytes(&self) -> Answer<u64> {
        let query = "SELECT sum(pg_total_relation_size(relid))::bigint FROM pg_partition_tree('memorandum_entries')";
        self.read("", |transaction, _| {
            Ok(transaction.query_one(query, &[])?.try_get::<_, i64>(0)?.unsigned_abs())
        })
    }
}
