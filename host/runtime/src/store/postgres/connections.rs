//! Connections on which no wait is endless, even for a server that has stopped without closing them.

use std::io;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use r2d2::ManageConnection;
use tokio::runtime::Runtime;
use tokio_postgres::config::{LoadBalanceHosts, SslMode};
use tokio_postgres::{Client, Config};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::tls;
use super::url::DatabaseUrl;
use crate::store::backend::Attempt;

/// How long a connection may take to open, or to show that it is alive.
pub const PATIENCE: Duration = Duration::from_secs(5);

pub struct Connection {
    client: Client,
    /// Drives this connection alone, and only while its user waits for it.
    runtime: Option<Runtime>,
}

impl Connection {
    /// Closes the connection if the time runs out, so that nothing more of `work` is ever sent.
    pub fn run<T>(
        &mut self,
        patience: Duration,
        work: impl AsyncFnOnce(&mut Client) -> Attempt<T>,
    ) -> Attempt<T> {
        let runtime = self.runtime.as_ref().ok_or("the connection is closed")?;
        within(runtime, patience, work(&mut self.client)).unwrap_or_else(|silence| {
            self.close();
            Err(silence.into())
        })
    }

    fn close(&mut self) {
        // A plain drop panics on a thread that runs async code, as a server's may.
        if let Some(runtime) = self.runtime.take() {
            runtime.shutdown_background();
        }
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.close();
    }
}

fn within<T>(
    runtime: &Runtime,
    patience: Duration,
    work: impl Future<Output = T>,
) -> io::Result<T> {
    runtime
        .block_on(async { tokio::time::timeout(patience, work).await })
        .map_err(|_| silence(patience))
}

fn silence(patience: Duration) -> io::Error {
    let message = format!("the server gave no answer in {patience:?}; check that it is running");
    io::Error::new(io::ErrorKind::TimedOut, message)
}

/// One of the hosts that a URL names.
struct Server {
    config: Config,
    tls: MakeRustlsConnect,
}

impl Server {
    fn new(url: DatabaseUrl) -> Attempt<Self> {
        let (mut config, (mode, tls)) = (url.config()?, tls::settings(&url)?);
        config
            .ssl_mode(mode)
            .keepalives_idle(Duration::from_secs(30))
            .tcp_user_timeout(Duration::from_secs(30));
        Ok(Self { config, tls: MakeRustlsConnect::new(tls) })
    }

    fn connect(&self) -> io::Result<Connection> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let connect = async {
            match self.config.connect(self.tls.clone()).await {
                // Retry without TLS, as libpq does: a server may offer TLS and refuse it for this
                // user.
                Err(error) if self.config.get_ssl_mode() == SslMode::Prefer => {
                    let mut plain = self.config.clone();
                    plain.ssl_mode(SslMode::Disable).connect(self.tls.clone()).await.or(Err(error))
                }
                connected => connected,
            }
        };
        let patience = self.config.get_connect_timeout().copied().unwrap_or(2 * PATIENCE);
        let (client, connection) = within(&runtime, patience, connect)?
            .map_err(|error| io::Error::other(describe(&error)))?;
        runtime.spawn(connection);
        Ok(Connection { client, runtime: Some(runtime) })
    }
}

pub struct Connector {
    servers: Vec<Server>,
    /// When a connection last timed out while showing that it is alive.
    silent_at: Mutex<Option<Instant>>,
}

impl Connector {
    pub fn new(url: &DatabaseUrl) -> Attempt<Self> {
        let servers = url.servers().map(Server::new).collect::<Attempt<_>>()?;
        Ok(Self { servers, silent_at: Mutex::default() })
    }
}

/// The driver's errors keep the reason in their source.
pub fn describe(error: &dyn std::error::Error) -> String {
    error.source().map_or_else(|| error.to_string(), |source| format!("{error}: {source}"))
}

impl ManageConnection for Connector {
    type Connection = Connection;
    type Error = io::Error;

    fn connect(&self) -> io::Result<Connection> {
        let mut servers: Vec<&Server> = self.servers.iter().collect();
        if servers.iter().all(|it| it.config.get_load_balance_hosts() == LoadBalanceHosts::Random) {
            servers.sort_by_cached_key(|_| getrandom::u64().ok());
        }
        let none = Err(io::Error::other("the URL names no host"));
        servers.into_iter().fold(none, |connected, server| connected.or_else(|_| server.connect()))
    }

    fn is_valid(&self, connection: &mut Connection) -> io::Result<()> {
        let silent_at = || self.silent_at.lock().unwrap_or_else(PoisonError::into_inner);
        // Fail at once after a recent time-out. Otherwise the pool would wait on every idle
        // connection in turn.
        if silent_at().is_some_and(|at| at.elapsed() < PATIENCE) {
            return Err(silence(PATIENCE));
        }
        let answered =
            connection.run(PATIENCE, async |client| Ok(client.batch_execute("").await?));
        if connection.runtime.is_none() {
            *silent_at() = Some(Instant::now());
        }
        answered.map_err(|error| io::Error::other(describe(&*error)))
    }

    fn has_broken(&self, connection: &mut Connection) -> bool {
        connection.runtime.is_none() || connection.client.is_closed()
    }
}
