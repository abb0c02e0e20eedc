//! Who is calling.

use anyhow::{Context, Result, ensure};
use axum::http::StatusCode;
use memorandum_runtime::Store;
use sha2::{Digest, Sha256};

use super::problem::Problem;
use super::verifier::Verifier;
use crate::project::Scope;
use crate::service::Identity;
use crate::settings::DEFAULT_NAMESPACE;

pub const ISSUER: &str = "memorandum";
pub const SECRET_VARIABLE: &str = "MEMORANDUM_JWT_SECRET";
const SECRET_BYTES: usize = 32;

pub enum Authority {
    /// Everyone is this caller.
    Open(Identity),
    /// Whoever has this token is this caller.
    Link(String, Identity),
    /// A token's subject is its namespace. All callers have this scope.
    Jwt(Vec<Verifier>, Scope),
}

impl Authority {
    pub async fn identify(&self, bearer: Option<&str>) -> Result<Identity, Problem> {
        match (self, bearer) {
            (Self::Open(identity), _) => Ok(identity.clone()),
            (_, None) => Err(Problem::new(
                StatusCode::UNAUTHORIZED,
                "missing_bearer",
                "send `Authorization: Bearer TOKEN`",
            )),
            // Hashes are compared, so that timing tells nothing of the token.
            (Self::Link(token, identity), Some(given))
                if Sha256::digest(token) == Sha256::digest(given) =>
            {
                Ok(identity.clone())
            }
            (Self::Link(..), _) => {
                Err(Problem::invalid_token("open the link that `memorandum ui` printed this time"))
            }
            (Self::Jwt(verifiers, scope), Some(token)) => {
                let (namespace, rights) = Verifier::among(verifiers, token).await?;
                check_subject(&namespace).map_err(Problem::invalid_token)?;
                Ok(Identity { namespace, scope: scope.clone(), rights, is_tenant: true })
            }
        }
    }
}

pub fn random_token() -> Result<String> {
    let mut bytes = [0; 24];
    getrandom::fill(&mut bytes)?;
    Ok(hex::encode(bytes))
}

pub fn check_subject(subject: &str) -> Result<(), &'static str> {
    match subject {
        DEFAULT_NAMESPACE => {
            Err("the subject `default` is the operator's own namespace; use another")
        }
        _ if subject.trim().is_empty() => Err("the token has no subject"),
        _ if !Store::is_namespace_name(subject) => Err(
            "a subject has at most 512 bytes, no control characters, and no space at either end",
        ),
        _ => Ok(()),
    }
}

pub fn secret() -> Result<Vec<u8>> {
    let secret = std::env::var_os(SECRET_VARIABLE)
        .context("set MEMORANDUM_JWT_SECRET; `openssl rand -hex 32` makes one")?;
    ensure!(
        secret.len() >= SECRET_BYTES,
        "MEMORANDUM_JWT_SECRET needs {SECRET_BYTES} bytes or more"
    );
    Ok(secret.into_encoded_bytes())
}
