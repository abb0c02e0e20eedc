//! Taking connections, and closing those that only take up room.

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::pin::pin;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use axum::Router;
use axum::body::Body;
use axum::response::Response;
use axum::serve::Listener;
use http_body_util::BodyExt;
use hyper::server::conn::http1;
use hyper::service::{Service, service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::io::{self, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::Semaphore;
use tokio_io_timeout::TimeoutStream;
use tokio_util::sync::CancellationToken;

/// File descriptors reserved for the store, the cache and the database's connections.
const RESERVED_FILES: u64 = 192;
const MOST_CONNECTIONS: u64 = 1 << 16;
/// The limit on a request's header. Anyone, even without a token, can make a connection hold this
/// much.
const HEADER_BYTES: usize = 128 << 10;
const LOOK_AGAIN: Duration = Duration::from_millis(100);
const LINGER: Duration = Duration::from_secs(2);
const QUIET: Duration = Duration::from_secs(60);

/// Serves until `stopping`, and then until the requests in flight are answered. A client that sends
/// no whole header, or takes nothing of a reply, within `patience` loses its connection.
pub async fn serve(
    mut listener: TcpListener,
    router: Router,
    patience: Duration,
    stopping: CancellationToken,
) {
    let most = most_connections();
    let (room, idle) = (Arc::new(Semaphore::new(most as usize)), Arc::new(Idle::default()));
    let mut warned: Option<Instant> = None;
    while let Some((stream, _)) =
        stopping.run_until_cancelled(Listener::accept(&mut listener)).await
    {
        let place = loop {
            if room.available_permits() == 0 {
                idle.close_oldest();
                if warned.is_none_or(|at| at.elapsed() > QUIET) {
                    warned = Some(Instant::now());
                    tracing::warn!(
                        "there are files for only {most} connections, so idle ones are closed early; raise the hard limit of open files"
                    );
                }
            }
            if let Ok(place) = tokio::time::timeout(LOOK_AGAIN, room.clone().acquire_owned()).await
            {
                break place;
            }
        };
        let served =
            converse(stream, router.clone(), patience, Connection::new(&idle), stopping.clone());
        tokio::spawn(async move { (served.await, place) });
    }
    drop(listener);
    room.acquire_many(most).await.map(drop).ok();
}

async fn converse(
    stream: TcpStream,
    router: Router,
    patience: Duration,
    connection: Arc<Connection>,
    stopping: CancellationToken,
) {
    stream.set_nodelay(true).ok();
    let (mut stream, router) = (TimeoutStream::new(stream), TowerToHyperService::new(router));
    stream.set_write_timeout(Some(patience));
    let service = service_fn(|request| {
        let (busy, response) = (Busy::begin(&connection), router.call(request));
        async { Ok::<_, Infallible>(holding(response.await?, busy)) }
    });
    let mut builder = http1::Builder::new();
    builder.timer(TokioTimer::new()).header_read_timeout(patience).max_buf_size(HEADER_BYTES);
    let mut stream = pin!(stream);
    let conversation = async {
        let mut exchange =
            Box::pin(builder.serve_connection(TokioIo::new(stream.as_mut()), service));
        if stopping.run_until_cancelled(&mut exchange).await.is_none() {
            exchange.as_mut().graceful_shutdown();
            exchange.await.ok();
            return;
        }
        drop(exchange);
        // Closing with a body unread resets the connection, and its client would never see the refusal.
        let rest =
            async { stream.shutdown().await.and(io::copy(&mut stream, &mut io::sink()).await) };
        stopping.run_until_cancelled(tokio::time::timeout(LINGER, rest)).await;
    };
    connection.closed.run_until_cancelled(conversation).await;
}

/// The response keeps `guard` until its last byte is on its way.
pub fn holding(response: Response, guard: impl Send + 'static) -> Response {
    response.map(|body| {
        Body::new(body.map_err(move |error| {
            let _held = &guard;
            error
        }))
    })
}

/// How many connections the open-file limit allows, after raising the soft limit to the hard one.
fn most_connections() -> u32 {
    #[cfg(unix)]
    let files = {
        use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
        let limit = getrlimit(Resource::Nofile);
        setrlimit(Resource::Nofile, Rlimit { current: limit.maximum, ..limit }).ok();
        getrlimit(Resource::Nofile).current.unwrap_or(u64::MAX)
    };
    #[cfg(not(unix))]
    let files = u64::MAX;
    (files - RESERVED_FILES.min(files / 2)).min(MOST_CONNECTIONS) as u32
}

/// The connections that have no request in flight, longest idle first.
#[derive(Default)]
struct Idle(Mutex<BTreeMap<u64, CancellationToken>>);

impl Idle {
    fn close_oldest(&self) {
        locked(&self.0).pop_first().inspect(|(_, closed)| closed.cancel());
    }
}

struct Connection {
    idle: Arc<Idle>,
    /// The connection's key in `idle`, while it is idle.
    turn: Mutex<Option<u64>>,
    closed: CancellationToken,
}

impl Connection {
    fn new(idle: &Arc<Idle>) -> Arc<Self> {
        let this =
            Self { idle: idle.clone(), turn: Mutex::default(), closed: CancellationToken::new() };
        this.set_idle(true);
        Arc::new(this)
    }

    fn set_idle(&self, is_idle: bool) {
        let (mut idle, mut turn) = (locked(&self.idle.0), locked(&self.turn));
        // A connection that was told to close is already out of the map, and its key may have been
        // reused.
        if self.closed.is_cancelled() {
            return;
        }
        turn.take().map(|turn| idle.remove(&turn));
        if is_idle {
            let next = idle.last_key_value().map_or(0, |(last, _)| last + 1);
            idle.insert(*turn.insert(next), self.closed.clone());
        }
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.set_idle(false);
    }
}

struct Busy(Arc<Connection>);

impl Busy {
    fn begin(connection: &Arc<Connection>) -> Self {
        connection.set_idle(false);
        Self(connection.clone())
    }
}

impl Drop for Busy {
    fn drop(&mut self) {
        self.0.set_idle(true);
    }
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
