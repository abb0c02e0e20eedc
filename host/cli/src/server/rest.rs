//! The native operations under `/v1`.

use std::sync::Arc;

use axum::body::{Body, Bytes};
use axum::extract::rejection::QueryRejection;
use axum::extract::{Query, Request, State};
use axum::http::{StatusCode, header};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Extension, Json};
use futures_util::future::OptionFuture;
use futures_util::{FutureExt, StreamExt, stream};
use memorandum_runtime::{Error, ErrorCode, ExportReply, ExportRequest};
use serde_json::Value;

use super::oauth;
use super::problem::Problem;
use crate::api::{Caller, Effect, Operation, ToolSet, errors};
use crate::import::{Batch, Occurrences, Origin, Tally};
use crate::service::{Identity, Rights, Service};

pub type Routes = axum::Router<Arc<Service>>;

pub const IMPORT: &str = "/v1/import";
pub const JSON_LINES: &str = "application/x-ndjson";

pub fn routes() -> Routes {
    let routes = ToolSet::Native.operations().fold(Routes::new(), |routes, operation| {
        let handler = move |State(service): State<Arc<Service>>,
                            Extension(identity),
                            body: Bytes| async move {
            let reply = call(&service, identity, operation, body, |it, name, json| {
                it.call_for_text(name, json)
            });
            reply.await.map(|json| ([(header::CONTENT_TYPE, "application/json")], json))
        };
        routes.route(&format!("/v1/{}", operation.name), post(handler))
    });
    routes
        .route("/v1/export", get(export).post(export))
        .route_layer(middleware::from_fn(refuse_query))
        .route(IMPORT, post(import))
}

/// Refuses a query string. If one were ignored, no later release could give it a meaning.
async fn refuse_query(request: Request, next: Next) -> Result<Response, Problem> {
    if request.uri().query().is_some_and(|query| !query.is_empty()) {
        let message = "this route takes no query string; arguments go in the body";
        return Err(Error::new(ErrorCode::InvalidInput, message).into());
    }
    Ok(next.run(request).await)
}

#[derive(serde::Deserialize)]
#[serde(deny_unknown_fields)]
struct ImportOptions {
    dry_run: Option<bool>,
    /// For the lines that name none, if the caller has no scope of its own.
    scope: Option<String>,
}

fn permit(identity: &Identity, effect: Effect) -> Result<(), Problem> {
    identity.permit(effect).map_err(|reason| match identity.rights {
        Rights::ReadScope => Problem::insufficient_scope(oauth::WRITE),
        _ => Problem::new(StatusCode::FORBIDDEN, "forbidden", reason),
    })
}

/// Runs an operation with the body as its arguments. `how` is the method of `Caller` that makes the
/// call.
pub async fn call<T: Send + 'static>(
    service: &Arc<Service>,
    identity: Identity,
    operation: &'static Operation,
    body: Bytes,
    how: fn(&mut Caller, &Operation, &str) -> Result<T, Error>,
) -> Result<T, Problem> {
    permit(&identity, operation.effect)?;
    let effect = operation.effect_on_size(&body);
    let call = move |caller: &mut Caller| {
        let arguments = str::from_utf8(body.trim_ascii())
            .map_err(|_| Error::new(ErrorCode::InvalidInput, "the body must be JSON in UTF-8"))?;
        how(caller, operation, if arguments.is_empty() { "{}" } else { arguments })
    };
    Ok(service.call(identity, effect, call).await??)
}

/// Each batch takes its turn in the queue, so the user's other calls are served meanwhile.
async fn import(
    State(service): State<Arc<Service>>,
    Extension(identity): Extension<Identity>,
    options: Result<Query<ImportOptions>, QueryRejection>,
    body: Bytes,
) -> Result<Json<Value>, Problem> {
    permit(&identity, Effect::Adds)?;
    let options = options.map_err(|_| {
        Error::new(
            ErrorCode::InvalidInput,
            "the query string takes only dry_run=true or false, and scope",
        )
    })?;
    let text = str::from_utf8(&body)
        .map_err(|_| Error::new(ErrorCode::InvalidInput, "the body must be JSON Lines in UTF-8"))?;
    if options.scope.is_some() && identity.scope.name.is_some() {
        let message = "`scope` is only for a caller that has none";
        return Err(Error::new(ErrorCode::InvalidInput, message).into());
    }
    let within = options.scope.clone().or_else(|| identity.scope.name_for_import());
    let effect = if options.dry_run == Some(true) { Effect::Reads } else { Effect::Adds };
    let mut lines = (1..).zip(text.lines()).peekable();
    let (mut tally, mut occurrences) = (Tally::default(), Occurrences::default());
    while lines.peek().is_some() {
        let mut batch = Batch::default();
        (batch.request.within, batch.request.dry_run) = (within.clone(), options.dry_run);
        while let Some((number, line)) =
            lines.next_if(|(_, line)| batch.has_room_for(line, Batch::EMBEDDED))
        {
            if !line.trim().is_empty() {
                batch.push(Origin { file: None, line: number }, line.into(), &mut occurrences);
            }
        }
        let request = std::mem::take(&mut batch.request);
        let import = move |caller: &mut Caller| {
            caller.scope = caller.scope.clone().importing();
            caller.gather();
            caller.sandbox()?.import_lines(&request)
        };
        let reports = match service.call(identity.clone(), effect, import).await {
            Ok(reports) => reports.map_err(|error| tally.interrupted_by(error))?,
            Err(refusal) => {
                let message = tally.interrupted_by(refusal.into()).message;
                return Err(Problem { message, ..refusal.into() });
            }
        };
        batch.count(reports, &mut tally);
    }
    Ok(Json(tally.reply()))
}

/// Streams the export. If a page after the first fails, or damaged records were left out, the last
/// line is an error and the connection is broken, so that a partial export cannot pass for whole.
async fn export(
    State(service): State<Arc<Service>>,
    Extension(identity): Extension<Identity>,
) -> Result<impl IntoResponse, Problem> {
    let read = move |cursor: Option<String>| {
        let (service, identity) = (service.clone(), identity.clone());
        let request = ExportRequest { cursor, within: identity.scope.name.clone() };
        async move {
            let export = move |caller: &mut Caller| {
                caller.gather();
                caller.sandbox()?.export_lines(&request)
            };
            service.call(identity, Effect::Reads, export).await?
        }
    };
    let text =
        |page: &ExportReply| page.lines.iter().flat_map(|line| [line, "\n"]).collect::<String>();
    let first = read(None).await?;
    let start = stream::iter([Ok(text(&first))]);
    let rest = stream::try_unfold((first.cursor, first.damaged), move |(cursor, damaged)| {
        let next = cursor.is_some().then(|| read(cursor));
        async move {
            match OptionFuture::from(next).await.transpose()? {
                Some(page) => Ok(Some((text(&page), (page.cursor, damaged + page.damaged)))),
                None if damaged == 0 => Ok(None),
                None => Err(Error::new(ErrorCode::Unavailable, "damaged records were left out")),
            }
        }
    });
    let rest = rest.flat_map(|chunk| {
        let last_line = chunk.as_ref().err().map(|error| {
            tracing::warn!("an export is incomplete: {}", error.message);
            Ok(format!("{}\n", errors::json(error)))
        });
        stream::iter(last_line.into_iter().chain([chunk]))
    });
    // Yield so that hyper flushes. It sends its buffer when a body waits, but drops it when a body
    // fails.
    let rest = rest.then(|chunk| tokio::task::yield_now().map(|()| chunk));
    Ok(([(header::CONTENT_TYPE, JSON_LINES)], Body::from_stream(start.chain(rest))))
}
