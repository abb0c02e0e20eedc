//! Serving routes on an address, until a signal says to stop.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use axum::extract::DefaultBodyLimit;
use axum::http::StatusCode;
use axum::middleware;
use tokio_util::sync::CancellationToken;

use super::gate::{self, Gate};
use super::metrics::{self, Metrics};
use super::problem::Problem;
use super::rest::Routes;
use super::{connections, page};
use crate::mcp::REQUEST_BYTES;
use crate::service::{Service, THREADS};

/// Longer than a call's deadline, so that only a stalled client is cut off.
const SHUTDOWN_PATIENCE: Duration = Duration::from_secs(90);

pub struct App {
    pub service: Arc<Service>,
    pub gate: Gate,
    pub metrics: Arc<Metrics>,
}

pub fn listen(
    address: SocketAddr,
    app: App,
    private: Routes,
    public: Routes,
    announce: impl FnOnce(SocketAddr),
) -> Result<()> {
    app.service.namespaces_due()?;
    let (patience, gate) = (app.gate.patience, Arc::new(app.gate));
    let router = private
        .route_layer(middleware::from_fn_with_state(gate.clone(), gate::admit))
        .merge(public)
        .merge(page::routes())
        .fallback(async || {
            Problem::new(StatusCode::NOT_FOUND, "not_found", "there is no such route")
        })
        .method_not_allowed_fallback(async || {
            Problem::new(
                StatusCode::METHOD_NOT_ALLOWED,
                "method_not_allowed",
                "this route takes another method",
            )
        })
        .layer(DefaultBodyLimit::max(REQUEST_BYTES))
        .layer(middleware::from_fn_with_state(gate, gate::check_origin))
        .layer(middleware::from_fn_with_state(app.metrics, metrics::record))
        .with_state(app.service);
    let mut builder = tokio::runtime::Builder::new_multi_thread();
    builder.enable_all().max_blocking_threads(THREADS).build()?.block_on(async {
        let listener = tokio::net::TcpListener::bind(address)
            .await
            .with_context(|| format!("cannot listen on {address}"))?;
        let stopped = stop_signal()?;
        announce(listener.local_addr()?);
        let stopping = CancellationToken::new();
        let overdue = async {
            stopped.await;
            stopping.cancel();
            tokio::time::sleep(SHUTDOWN_PATIENCE).await;
        };
        tokio::select! {
            () = connections::serve(listener, router, patience, stopping.clone()) => Ok(()),
            () = overdue => bail!("stopped with connections still open after {SHUTDOWN_PATIENCE:?}"),
        }
    })
}

#[cfg(unix)]
fn stop_signal() -> Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let (mut terminate, mut interrupt) =
        (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    })
}

#[cfg(not(unix))]
fn stop_signal() -> Result<impl Future<Output = ()>> {
    Ok(async { _ = tokio::signal::ctrl_c().await })
}
