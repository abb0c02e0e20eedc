//! What a request must pass before a route sees it.

use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use axum::body::{Body, to_bytes};
use axum::extract::{Request, State};
use axum::http::uri::Authority as HostAndPort;
use axum::http::{HeaderName, HeaderValue, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use memorandum_formats::check_json;
use memorandum_runtime::{Error, ErrorCode};
use tokio::sync::Semaphore;

use super::allowances::Allowances;
use super::auth::Authority;
use super::connections::holding;
use super::oauth::{self, Resource};
use super::problem::{Challenge, Problem};
use super::rest;
use crate::mcp::{self, REQUEST_BYTES, TOO_LARGE};
use crate::service::{Identity, Rights};

/// Requests that wait or run, over all namespaces.
const IN_FLIGHT: usize = 1024;
pub const MCP: &str = "/mcp";

pub struct Gate {
    authority: Authority,
    in_flight: Semaphore,
    pub hosts: Vec<String>,
    pub resource: Option<Resource>,
    pub allowances: Allowances,
    /// How long to wait for a client that has stalled.
    pub patience: Duration,
}

impl Gate {
    /// A gate with the limits for a single user.
    pub fn new(authority: Authority) -> Self {
        Self {
            authority,
            in_flight: Semaphore::new(IN_FLIGHT),
            hosts: vec!["localhost".into()],
            resource: None,
            allowances: Allowances::new(IN_FLIGHT, None),
            patience: Duration::from_secs(30),
        }
    }

    fn challenge(&self, Challenge(error): &Challenge) -> Option<HeaderValue> {
        let parts = [
            Some("Bearer realm=\"memorandum\"".into()),
            error.map(|error| format!("error=\"{error}\"")),
            self.resource.as_ref().map(Resource::challenge),
        ];
        parts.into_iter().flatten().collect::<Vec<_>>().join(", ").try_into().ok()
    }

    /// Whether this `Host` is allowed. DNS rebinding needs a name, so any IP address is.
    fn knows(&self, host: &str) -> bool {
        host.parse::<HostAndPort>().is_ok_and(|host| {
            let name = host.host();
            name.trim_matches(['[', ']']).parse::<IpAddr>().is_ok()
                || self.hosts.iter().any(|known| known.eq_ignore_ascii_case(name))
        })
    }
}

fn header_text(request: &Request, name: HeaderName) -> Option<&str> {
    request.headers().get(name).map(|value| value.to_str().unwrap_or_default())
}

/// Keeps other sites' pages out.
pub async fn check_origin(
    State(gate): State<Arc<Gate>>,
    request: Request,
    next: Next,
) -> Result<Response, Problem> {
    let forbidden = |message| Err(Problem::new(StatusCode::FORBIDDEN, "forbidden", message));
    let host = header_text(&request, header::HOST).unwrap_or_default();
    if !gate.knows(host) {
        return forbidden("this server does not go by that Host; start it with --allow-host NAME");
    }
    let is_own = |origin: &str| {
        origin.split_once("://").is_some_and(|(_, origin)| origin.eq_ignore_ascii_case(host))
    };
    if !header_text(&request, header::ORIGIN).is_none_or(is_own) {
        return forbidden("requests from other sites' pages are refused");
    }
    let mut response = next.run(request).await;
    for (name, value) in
        [(header::CACHE_CONTROL, "no-store"), (header::X_CONTENT_TYPE_OPTIONS, "nosniff")]
    {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    Ok(response)
}

pub async fn admit(State(gate): State<Arc<Gate>>, request: Request, next: Next) -> Response {
    let mut response = identify(&gate, request, next).await.into_response();
    if let Some(challenge) = response.extensions().get().and_then(|it| gate.challenge(it)) {
        response.headers_mut().insert(header::WWW_AUTHENTICATE, challenge);
    }
    response
}

/// A request counts against its user from here on, so a body that stalls costs nobody else.
async fn identify(gate: &Gate, request: Request, next: Next) -> Result<Response, Problem> {
    let credentials =
        header_text(&request, header::AUTHORIZATION).and_then(|value| value.split_once(' '));
    let bearer = credentials
        .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"))
        .map(|(_, token)| token.trim());
    let identity = gate.authority.identify(bearer).await?;
    let place = gate.allowances.take(&identity.namespace)?;
    let full = |_| {
        Problem::new(
            StatusCode::SERVICE_UNAVAILABLE,
            "unavailable",
            "the server is full; try again in a second",
        )
    };
    let _shared = gate.in_flight.try_acquire().map_err(full)?;
    Ok(holding(next.run(read(request, identity, gate.patience).await?).await, place))
}

/// Reads and checks the request's whole body, and attaches the caller's identity.
async fn read(
    request: Request,
    identity: Identity,
    patience: Duration,
) -> Result<Request, Problem> {
    let (mut parts, body) = request.into_parts();
    let body = tokio::time::timeout(patience, to_bytes(body, REQUEST_BYTES)).await;
    let body = body.map_err(|_| {
        Problem::new(
            StatusCode::REQUEST_TIMEOUT,
            "invalid_input",
            "the body did not arrive within --idle-timeout",
        )
    })?;
    let body =
        body.map_err(|_| Problem::new(StatusCode::PAYLOAD_TOO_LARGE, "too_large", TOO_LARGE))?;
    // Every body but an import's is one JSON document.
    if parts.uri.path() != rest::IMPORT {
        check_json(&body).map_err(|reason| Error::new(ErrorCode::TooLarge, reason))?;
    }
    // A client asks its user for more rights only on this HTTP status, and not on a tool's error.
    if identity.rights == Rights::ReadScope && parts.uri.path() == MCP && mcp::is_write(&body) {
        return Err(Problem::insufficient_scope(oauth::WRITE));
    }
    parts.extensions.insert(identity);
    Ok(Request::from_parts(parts, Body::from(body)))
}
