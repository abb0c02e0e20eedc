//! The native operations under `/v1`.

use std::sync::Arc;

use axum::body::{Body, Bytes};
use axum::extract::State;
use axum::http::{StatusCode, header};
use axum::response::IntoResponse;
use axum::routing::{get, post};
use axum::{Extension, Json};
use futures_util::{StreamExt, stream};
use memorandum_runtime::{Error, ErrorCode, ExportRequest};
use serde_json::Value;

use super::problem::Problem;
use super::{App, Routes};
use crate::import::{Batch, Occurrences, Tally};
use crate::service::Identity;
use crate::tools::{Effect, Tool, native};

pub const JSON_LINES: &str = "application/x-ndjson";

pub fn routes() -> Routes {
    let transfer = Routes::new()
        .route("/v1/import", post(import))
        .route("/v1/export", get(export).post(export));
    native::operations().fold(transfer, |routes, (name, tool)| {
        let handler = move |State(app): State<Arc<App>>, Extension(identity), body: Bytes| async move {
            call(&app, identity, tool, &body).await.map(Json)
        };
        routes.route(&format!("/v1/{name}"), post(handler))
    })
}

fn check_can_write(identity: &Identity) -> Result<(), Problem> {
    if identity.read_only {
        return Err(Problem::new(StatusCode::FORBIDDEN, "forbidden", "this token is read-only"));
    }
    Ok(())
}

pub async fn call(
    app: &App,
    identity: Identity,
    tool: &'static Tool,
    body: &[u8],
) -> Result<Value, Problem> {
    if tool.effect != Effect::Reads {
        check_can_write(&identity)?;
    }
    let arguments = serde_json::from_slice(if body.trim_ascii().is_empty() { b"{}" } else { body });
    let arguments = arguments
        .map_err(|_| Error::new(ErrorCode::InvalidInput, "the body must be a JSON object"))?;
    Ok(app.service.call(identity, move |caller| tool.call(caller, arguments)).await??)
}

/// Each batch takes its turn in the queue, so the user's other calls are served meanwhile.
async fn import(
    State(app): State<Arc<App>>,
    Extension(identity): Extension<Identity>,
    body: Bytes,
) -> Result<Json<Value>, Problem> {
    check_can_write(&identity)?;
    let text = str::from_utf8(&body)
        .map_err(|_| Error::new(ErrorCode::InvalidInput, "the body must be JSON Lines in UTF-8"))?;
    let lines: Vec<(u64, &str)> =
        (1..).zip(text.lines()).filter(|(_, line)| !line.trim().is_empty()).collect();
    let mut lines = lines.into_iter().peekable();
    let (mut tally, mut occurrences) = (Tally::default(), Occurrences::default());
    while lines.peek().is_some() {
        let mut batch = Batch::default();
        batch.request.within.clone_from(&identity.scope);
        while let Some((number, line)) = lines.next_if(|(_, line)| batch.has_room_for(line)) {
            batch.push(number, line.into(), &mut occurrences);
        }
        tally = app
            .service
            .call(identity.clone(), move |caller| {
                batch.import(caller.sandbox()?, &mut tally).map(|()| tally)
            })
            .await??;
    }
    app.service.request_upkeep(&identity.namespace);
    Ok(Json(tally.reply()))
}

/// Streams. A failure after the first page breaks the connection, so a cut export is never taken for whole.
async fn export(
    State(app): State<Arc<App>>,
    Extension(identity): Extension<Identity>,
) -> Result<impl IntoResponse, Problem> {
    let page = move |cursor: Option<String>| {
        let (service, identity) = (app.service.clone(), identity.clone());
        async move {
            let request = ExportRequest { cursor, within: identity.scope.clone() };
            let page = service
                .call(identity, move |caller| caller.sandbox()?.export_lines(&request))
                .await??;
            Ok::<_, Error>((
                page.lines.into_iter().map(|line| line + "\n").collect::<String>(),
                page.cursor,
            ))
        }
    };
    let (first, cursor) = page(None).await?;
    let rest = stream::try_unfold(cursor, move |cursor| {
        let next = cursor.is_some().then(|| page(cursor));
        async move { futures_util::future::OptionFuture::from(next).await.transpose() }
    });
    Ok((
        [(header::CONTENT_TYPE, JSON_LINES)],
        Body::from_stream(stream::iter([Ok(first)]).chain(rest)),
    ))
}
