//! HTTP: `serve` for many users, and `ui` for one.

mod allowances;
mod auth;
mod connections;
mod gate;
mod helmdeck;
mod keys;
mod listen;
mod metrics;
mod oauth;
mod openapi;
mod page;
mod problem;
mod rest;
mod token;
mod verifier;

use std::net::{Ipv4Addr, SocketAddr};
use std::num::{NonZeroU32, NonZeroU64};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use allowances::Allowances;
use anyhow::{Context, Result, ensure};
use auth::Authority;
use axum::extract::State;
use axum::http::StatusCode;
use axum::routing::get;
use axum::{Json, Router};
use gate::Gate;
use keys::Source;
use listen::{App, listen};
use metrics::Metrics;
use oauth::Resource;
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use serde_json::{Value, json};
pub use token::Token;
use verifier::Verifier;

use crate::flags::{Tools, duration};
use crate::mcp::Handler;
use crate::service::{Bounds, Identity, Service};
use crate::settings::Settings;
use crate::terminal;

#[derive(clap::Args)]
pub struct Serve {
    #[arg(long, default_value = "127.0.0.1:3000", value_name = "ADDRESS")]
    listen: SocketAddr,
    #[command(flatten)]
    tools: Tools,
    /// The one issuer whose tokens are trusted
    #[arg(long, default_value = auth::ISSUER)]
    issuer: String,
    /// This server's public URL. With it, users sign in at --issuer, an OAuth or OpenID provider
    #[arg(long, value_name = "URL", value_parser = Resource::parse, conflicts_with_all = ["jwks", "no_auth"])]
    resource: Option<Resource>,
    /// An identity provider's public keys, instead of MEMORANDUM_JWT_SECRET
    #[arg(long, value_name = "FILE", requires = "audience")]
    jwks: Option<PathBuf>,
    /// The audience that tokens must name
    #[arg(long)]
    audience: Option<String>,
    /// Serve --namespace to whoever can connect. Only on a loopback address
    #[arg(long, conflicts_with = "jwks")]
    no_auth: bool,
    /// A name that clients reach this server by, beside localhost and IP addresses
    #[arg(long, value_name = "NAME")]
    allow_host: Vec<String>,
    /// How many namespaces to keep a sandbox for
    #[arg(long, default_value_t = 256, value_name = "COUNT")]
    max_sandboxes: usize,
    /// How much memory the idle sandboxes may bring the pool to
    #[arg(long, default_value_t = 512, value_name = "MIB")]
    max_memory: usize,
    /// How many requests one user may have in flight
    #[arg(long, default_value_t = 64, value_parser = clap::value_parser!(u16).range(1..), value_name = "COUNT")]
    max_queue: u16,
    /// How many requests one user may make in a minute [default: any]
    #[arg(long, value_name = "COUNT")]
    max_rate: Option<NonZeroU32>,
    /// How much one user may store, with the index [default: any]
    #[arg(long, value_name = "MIB")]
    max_stored: Option<NonZeroU64>,
    /// How long a connection may be idle, or stall in a request or a reply
    #[arg(long, default_value = "30s", value_parser = duration, value_name = "DURATION")]
    idle_timeout: u64,
}

impl Serve {
    fn authority(&self, settings: &Settings) -> Result<Authority> {
        if self.no_auth {
            ensure!(
                self.listen.ip().is_loopback(),
                "--no-auth is only for a loopback address, such as 127.0.0.1:3000"
            );
            return Ok(Authority::Open(Identity::local(settings)?));
        }
        ensure!(
            !settings.is_folder()?,
            "a folder holds one user's memories; serve a SQLite file or PostgreSQL, or add --no-auth"
        );
        let (issuer, audience) = (&self.issuer, self.audience.as_deref());
        let audience = audience.as_slice();
        let verifiers = match (&self.resource, &self.jwks) {
            (Some(resource), _) => {
                oauth::secure(issuer).context("--resource needs the provider's URL in --issuer")?;
                let provider = Source::Provider { issuer: issuer.clone() };
                let audiences = if audience.is_empty() { &resource.audiences() } else { audience };
                let mut all = vec![Verifier::new(provider, issuer, audiences)?];
                if std::env::var_os(auth::SECRET_VARIABLE).is_some_and(|it| !it.is_empty()) {
                    all.push(Verifier::new(Source::Secret(auth::secret()?), auth::ISSUER, &[])?);
                }
                all
            }
            (_, Some(file)) => vec![Verifier::new(Source::File(file.clone()), issuer, audience)?],
            _ => {
                let needed = "the server needs keys to check tokens with (or --resource, --jwks or --no-auth)";
                vec![Verifier::new(
                    Source::Secret(auth::secret().context(needed)?),
                    issuer,
                    audience,
                )?]
            }
        };
        Ok(Authority::Jwt(verifiers, settings.scope()?))
    }

    fn gate(&self, settings: &Settings) -> Result<Gate> {
        ensure!((1..=86_400).contains(&self.idle_timeout), "--idle-timeout is from 1s to 1d");
        let mut gate = Gate::new(self.authority(settings)?);
        gate.hosts.extend(
            self.allow_host.iter().cloned().chain(self.resource.as_ref().map(Resource::host)),
        );
        gate.resource.clone_from(&self.resource);
        gate.allowances = Allowances::new(self.max_queue.into(), self.max_rate);
        gate.patience = Duration::from_secs(self.idle_timeout);
        Ok(gate)
    }

    pub fn run(self, settings: &Settings) -> Result<()> {
        let gate = self.gate(settings)?;
        let bounds = Bounds {
            sandboxes: self.max_sandboxes,
            bytes: self.max_memory.saturating_mul(1 << 20),
            queue: self.max_queue.into(),
            stored_mib: self.max_stored,
        };
        settings.runtime()?;
        let service = Service::for_all(settings, bounds);

        let handler = Handler::new(service.clone(), &self.tools.tools, None);
        // No sessions, so any server can take any request. The gate has checked Host and Origin.
        let mut config = StreamableHttpServerConfig::default().disable_allowed_hosts();
        (config.legacy_session_mode, config.json_response) = (false, true);
        let mcp = StreamableHttpService::new(
            move || Ok(handler.clone()),
            Arc::new(NeverSessionManager::default()),
            config,
        );

        let private = rest::routes().merge(helmdeck::routes()).route_service(gate::MCP, mcp);
        let metrics = Arc::new(Metrics::default());
        let public = Router::new()
            .route("/healthz", get(healthz))
            .route("/metrics", get(metrics::render).with_state((metrics.clone(), service.clone())))
            .route("/openapi.json", get(async || Json(openapi::document())))
            .merge(self.resource.map(|it| it.routes(&self.issuer)).unwrap_or_default());
        let app = App { service, gate, metrics };
        listen(self.listen, app, private, public, |address| {
            terminal::note(&format!("memorandum: listening on http://{address}"))
        })
    }
}

#[derive(clap::Args)]
pub struct Ui {
    /// [default: any free one]
    #[arg(long, default_value_t = 0, hide_default_value = true)]
    port: u16,
}

impl Ui {
    pub fn run(self, settings: &Settings) -> Result<()> {
        settings.runtime()?;
        let (service, identity) = Service::for_one(settings)?;
        let token = auth::random_token()?;
        let app = App {
            service,
            gate: Gate::new(Authority::Link(token.clone(), identity)),
            metrics: Arc::default(),
        };
        listen(
            (Ipv4Addr::LOCALHOST, self.port).into(),
            app,
            rest::routes(),
            Router::new(),
            |address| {
                terminal::note("Open this link, which works until you press Ctrl-C:");
                terminal::print(&format!("http://{address}/#token={token}\n")).ok();
            },
        )
    }
}

/// This route needs no token, so the cause of a failure goes to the log and not to the caller.
async fn healthz(State(service): State<Arc<Service>>) -> (StatusCode, Json<Value>) {
    let checked = tokio::task::spawn_blocking(move || {
        service.check().inspect_err(|error| tracing::warn!("{}", error.message))
    });
    match checked.await {
        Ok(Ok(())) => (StatusCode::OK, Json(json!({"status": "ok"}))),
        _ => (StatusCode::SERVICE_UNAVAILABLE, Json(json!({"status": "degraded"}))),
    }
}
