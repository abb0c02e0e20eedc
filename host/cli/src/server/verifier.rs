//! Checking one issuer's tokens, and reading what they allow.

use std::sync::Arc;

use anyhow::Result;
use axum::http::StatusCode;
use jsonwebtoken::errors::ErrorKind;
use jsonwebtoken::{Algorithm, Validation};
use serde::Deserialize;
use serde_json::Value;

use super::keys::{Keys, Source};
use super::oauth::{READ, WRITE};
use super::problem::Problem;
use crate::service::Rights;

const FOREIGN: &str =
    "the token is not one that this server's issuer signed for it, with a subject and an expiry";

#[derive(Deserialize)]
struct Claims {
    sub: String,
    #[serde(default)]
    read_only: bool,
    #[serde(default)]
    scope: Value,
    /// Entra's and Okta's name for `scope`.
    #[serde(default)]
    scp: Value,
}

impl Claims {
    /// Scopes come as a list, or as one text with spaces.
    fn has_scope(&self, wanted: &str) -> bool {
        let lists = [&self.scope, &self.scp]
            .map(|it| it.as_array().map_or(std::slice::from_ref(it), Vec::as_slice));
        let texts = lists.into_iter().flatten().filter_map(Value::as_str);
        texts.flat_map(str::split_whitespace).any(|scope| scope == wanted)
    }
}

pub struct Verifier {
    keys: Arc<Keys>,
    validation: Validation,
    is_shared_secret: bool,
    /// Only a provider's tokens must say what they allow.
    needs_scope: bool,
}

impl Verifier {
    /// A token must name one of the audiences, if there are any.
    pub fn new(source: Source, issuer: &str, audiences: &[&str]) -> Result<Self> {
        let mut validation = Validation::default();
        (validation.leeway, validation.validate_nbf, validation.validate_aud) =
            (0, true, !audiences.is_empty());
        validation.set_issuer(&[issuer]);
        validation.set_required_spec_claims(&["exp", "iss", "sub"]);
        if !audiences.is_empty() {
            validation.set_audience(audiences);
            validation.required_spec_claims.insert("aud".into());
        }
        Ok(Self {
            is_shared_secret: matches!(source, Source::Secret(_)),
            needs_scope: matches!(source, Source::Provider { .. }),
            keys: Keys::open(source)?,
            validation,
        })
    }

    /// Gives the subject, and what the token lets it do. The first verifier with that kind of key decides.
    pub async fn among(all: &[Self], token: &str) -> Result<(String, Rights), Problem> {
        let header =
            jsonwebtoken::decode_header(token).map_err(|_| Problem::invalid_token(FOREIGN))?;
        let this = all.iter().find(|it| it.is_shared_secret == (header.alg == Algorithm::HS256));
        let this = this.ok_or_else(|| Problem::invalid_token(FOREIGN))?;
        let mut claims = this.decode(token);
        let is_known =
            header.kid.is_some() && this.keys.held().iter().any(|key| key.id == header.kid);
        if matches!(claims, Err(FOREIGN)) && !is_known && !this.is_shared_secret {
            this.keys.look_again().await;
            claims = this.decode(token);
        }
        if this.keys.held().is_empty() {
            let message = "the sign-in provider cannot be reached; try again shortly";
            return Err(Problem::new(StatusCode::SERVICE_UNAVAILABLE, "unavailable", message));
        }
        let claims = claims.map_err(Problem::invalid_token)?;
        let may_write = !this.needs_scope || claims.has_scope(WRITE);
        if !may_write && !claims.has_scope(READ) {
            return Err(Problem::insufficient_scope(READ));
        }
        let rights = match may_write {
            _ if claims.read_only => Rights::ReadOnly,
            true => Rights::All,
            false => Rights::ReadScope,
        };
        Ok((claims.sub, rights))
    }

    fn decode(&self, token: &str) -> Result<Claims, &'static str> {
        let (mut reason, mut validation) = (FOREIGN, self.validation.clone());
        for key in self.keys.held().iter() {
            validation.algorithms.clone_from(&key.algorithms);
            match jsonwebtoken::decode(token, &key.key, &validation) {
                Ok(token) => return Ok(token.claims),
                Err(error) if matches!(error.kind(), ErrorKind::ExpiredSignature) => {
                    reason = "the token has expired"
                }
                Err(_) => {}
            }
        }
        Err(reason)
    }
}
