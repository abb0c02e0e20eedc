//! One side of a sync, here or behind a server, with the four operations that it takes.

use memorandum_runtime::{Error, ErrorCode, Sandbox, http_agent};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::outcome::Counts;

/// The most ids that one parcel holds.
pub const IDS: usize = 256;
const CALLER: &str = r#"{"strict": true, "maintains": true}"#;

type Call = Box<dyn FnMut(&str, String) -> Result<String, Failure>>;

struct Failure {
    error: Error,
    /// The token may not write, or its user's space is full.
    refuses_writes: bool,
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self { error, refuses_writes: false }
    }
}

pub struct Side {
    call: Call,
    scope: Option<String>,
    dry_run: bool,
    /// Whether the last call failed because this side takes no writes.
    pub refuses_writes: bool,
}

#[derive(Deserialize)]
pub struct Changes {
    pub ids: Vec<String>,
    pub erased: Vec<String>,
    pub renamed: bool,
    pub cursor: String,
    pub source: String,
    pub more: bool,
}

#[derive(Deserialize)]
pub struct Packed {
    pub parcel: String,
    pub taken: usize,
}

impl Side {
    pub fn of_sandbox(mut sandbox: Sandbox, scope: Option<String>, dry_run: bool) -> Self {
        let call = move |name: &str, arguments: String| {
            Ok(sandbox.call(name, &arguments, Some(CALLER))?)
        };
        Self { call: Box::new(call), scope, dry_run, refuses_writes: false }
    }

    pub fn of_server(
        url: String,
        token: Option<String>,
        scope: Option<String>,
        dry_run: bool,
    ) -> Self {
        let agent = http_agent();
        let call = move |name: &str, arguments: String| {
            let failed = |cause| {
                Error::new(ErrorCode::Unavailable, format!("the server cannot be reached: {cause}"))
            };
            let request = agent.post(format!("{url}/v1/{name}")).content_type("application/json");
            let request = token
                .iter()
                .fold(request, |it, token| it.header("Authorization", format!("Bearer {token}")));
            let request = request.config().http_status_as_error(false).max_redirects(0).build();
            let mut response = request.send(arguments).map_err(failed)?;
            let (status, body) =
                (response.status().as_u16(), response.body_mut().read_to_string().map_err(failed)?);
            if status == 200 { Ok(body) } else { Err(refusal(name, status, &body)) }
        };
        Self { call: Box::new(call), scope, dry_run, refuses_writes: false }
    }

    fn call<T: DeserializeOwned>(
        &mut self,
        operation: &str,
        arguments: &Value,
    ) -> Result<T, Error> {
        let reply = (self.call)(operation, arguments.to_string());
        self.refuses_writes = reply.as_ref().is_err_and(|it| it.refuses_writes);
        let reply = reply.map_err(|it| it.error)?;
        let strange = |_| {
            Error::new(ErrorCode::Unavailable, "the other side does not answer as Memorandum does")
        };
        serde_json::from_str(&reply).map_err(strange)
    }

    pub fn bookmark(&mut self, peer: &str) -> Result<Option<String>, Error> {
        let reply: Value = self.call("sync_bookmark", &json!({"peer": peer}))?;
        Ok(reply["bookmark"].as_str().map(String::from))
    }

    pub fn changes(
        &mut self,
        cursor: Option<&str>,
        except: Option<&str>,
    ) -> Result<Changes, Error> {
        self.call("sync_changes", &json!({"cursor": cursor, "except": except, "scope": self.scope}))
    }

    /// Packs a parcel from the first of `ids`, and advances `ids` past those. Returns the parcel
    /// and its ids.
    pub fn pack<'i>(&mut self, ids: &mut &'i [String]) -> Result<(String, &'i [String]), Error> {
        let request = json!({"ids": ids[..ids.len().min(IDS)], "scope": self.scope});
        let Packed { parcel, taken } = self.call("sync_pack", &request)?;
        let (packed, rest) = ids.split_at(taken.max(1).min(ids.len()));
        *ids = rest;
        Ok((parcel, packed))
    }

    /// Merges only the parcel's tombstones.
    pub fn erase(&mut self, parcel: &str) -> Result<Counts, Error> {
        let request = json!({"parcel": parcel, "only_erase": true, "scope": self.scope, "dry_run": self.dry_run});
        self.call("sync_merge", &request)
    }

    /// `bookmark` is the name of a peer, and what to keep for it.
    pub fn merge(
        &mut self,
        parcel: Option<&str>,
        source: &str,
        bookmark: Option<(&str, &str)>,
    ) -> Result<Counts, Error> {
        let (peer, bookmark) = bookmark.unzip();
        let request = json!({
            "parcel": parcel, "source": source, "peer": peer, "bookmark": bookmark,
            "scope": self.scope, "dry_run": self.dry_run,
        });
        self.call("sync_merge", &request)
    }
}

fn refusal(operation: &str, status: u16, body: &str) -> Failure {
    let problem: Value = serde_json::from_str(body).unwrap_or_default();
    let said: String =
        problem["message"].as_str().unwrap_or("it gave no reason").chars().take(400).collect();
    // The calls before a merge have shown that the token may read.
    let refuses_writes = operation == "sync_merge" && matches!(status, 403 | 507);
    let message = match status {
        _ if refuses_writes => {
            format!("the server takes no changes ({said}); --receive-only does not try")
        }
        401 => format!(
            "the server refused the token ({said}); give one with --token-file or MEMORANDUM_TOKEN"
        ),
        404 | 405 => "there is no `memorandum serve` at that URL, or it is too old to sync".into(),
        _ => format!("the server answered {status}: {said}"),
    };
    let code = if status < 500 { ErrorCode::InvalidInput } else { ErrorCode::Unavailable };
    Failure { error: Error::new(code, message), refuses_writes }
}
