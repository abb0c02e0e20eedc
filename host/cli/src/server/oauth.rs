//! The server as an OAuth resource: telling clients where to sign in, and finding the provider's keys.

use std::time::Duration;

use anyhow::{Result, anyhow, ensure};
use axum::http::StatusCode;
use axum::routing::get;
use axum::{Json, Router};
use memorandum_runtime::http_agent;
use serde::Deserialize;
use serde_json::json;
use url::{Host, Url};

use super::problem::Problem;

pub const READ: &str = "memory:read";
pub const WRITE: &str = "memory:write";
const METADATA: &str = "/.well-known/oauth-protected-resource";
const PATIENCE: Duration = Duration::from_secs(5);

#[derive(Clone)]
pub struct Resource {
    /// The URL exactly as it was given.
    name: String,
    url: Url,
}

impl Resource {
    pub fn parse(name: &str) -> Result<Self> {
        let url = secure(name)?;
        ensure!(url.query().is_none() && url.fragment().is_none(), "it cannot have `?` or `#`");
        Ok(Self { name: name.into(), url })
    }

    /// The names that tokens may use for this server. A client may have normalised the URL, which
    /// adds a slash to a bare host.
    pub fn audiences(&self) -> Vec<&str> {
        vec![&self.name, self.url.as_str()]
    }

    pub fn host(&self) -> String {
        self.url.host_str().unwrap_or_default().into()
    }

    /// RFC 9728 puts the metadata between the host and the path.
    fn metadata_path(&self) -> String {
        format!("{METADATA}{}", self.url.path().trim_end_matches('/'))
    }

    /// What `WWW-Authenticate` says of the sign-in.
    pub fn challenge(&self) -> String {
        let metadata = self.url.origin().ascii_serialization() + &self.metadata_path();
        format!("resource_metadata=\"{metadata}\", scope=\"{READ} {WRITE}\"")
    }

    pub fn routes<S: Clone + Send + Sync + 'static>(&self, issuer: &str) -> Router<S> {
        let own = self.metadata_path();
        let metadata = json!({
            "resource": self.name,
            "resource_name": "Memorandum",
            "authorization_servers": [issuer],
            "scopes_supported": [READ, WRITE],
            "bearer_methods_supported": ["header"],
        });
        // The path is compared here, as the router would read some of its characters as a pattern.
        let answer =
            get(async move |uri: axum::http::Uri| match uri.path().trim_end_matches('/') {
                path if path == own || path == METADATA => Ok(Json(metadata)),
                _ => Err(Problem::new(
                    StatusCode::NOT_FOUND,
                    "not_found",
                    "there is no such resource",
                )),
            });
        Router::new()
            .route(METADATA, answer.clone())
            .route(&format!("{METADATA}/{{*path}}"), answer)
    }
}

/// Tokens and keys travel only over TLS, or within one machine.
pub fn secure(url: &str) -> Result<Url> {
    let parsed = Url::parse(url).map_err(|error| anyhow!("{url} is not a URL: {error}"))?;
    let is_loopback = match parsed.host() {
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        name => name == Some(Host::Domain("localhost")),
    };
    let is_secure = parsed.scheme() == "https" || (parsed.scheme() == "http" && is_loopback);
    ensure!(is_secure, "{url} must start with https://, unless it is on loopback");
    Ok(parsed)
}

/// The provider's JWKS. Its metadata is looked for in the order that MCP gives.
pub fn key_set(issuer: &str) -> Result<Vec<u8>> {
    #[derive(Deserialize)]
    struct Metadata {
        issuer: String,
        jwks_uri: String,
    }
    let read = |url: &str| Ok::<Metadata, anyhow::Error>(serde_json::from_slice(&fetch(url)?)?);
    let url = secure(issuer)?;
    let (origin, path) = (url.origin().ascii_serialization(), url.path().trim_end_matches('/'));
    let metadata = read(&format!("{origin}/.well-known/oauth-authorization-server{path}"))
        .or_else(|_| read(&format!("{origin}/.well-known/openid-configuration{path}")))
        .or_else(|_| read(&format!("{origin}{path}/.well-known/openid-configuration")))?;
    ensure!(
        metadata.issuer == issuer,
        "it calls itself {:?}; give exactly that as --issuer",
        metadata.issuer
    );
    fetch(&metadata.jwks_uri)
}

fn fetch(url: &str) -> Result<Vec<u8>> {
    let is_tls = secure(url)?.scheme() == "https";
    let request = http_agent().get(url).config().timeout_global(Some(PATIENCE)).https_only(is_tls);
    // A proxy cannot reach this machine's loopback.
    let request = if is_tls { request } else { request.proxy(None) };
    Ok(request.build().call()?.body_mut().read_to_vec()?)
}
