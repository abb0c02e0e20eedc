//! helmdeck's routes.

use std::sync::Arc;

use axum::body::Bytes;
use axum::extract::State;
use axum::http::StatusCode;
use axum::routing::post;
use axum::{Extension, Json};

use super::problem::Problem;
use super::rest::{self, Routes};
use crate::api::Operation;
use crate::service::Service;

pub fn routes() -> Routes {
    let mut routes = Routes::new();
    for name in ["store", "forget"] {
        let tool = Operation::named(&format!("helmdeck/helmdeck.memory_{name}"));
        let pack = format!("/api/v1/packs/helmdeck.memory_{name}");
        for (path, is_wrapped) in
            [(format!("/api/v1/memory/{name}"), false), (format!("{pack}/v1"), true), (pack, true)]
        {
            let handler = move |State(service): State<Arc<Service>>,
                                Extension(identity),
                                body: Bytes| async move {
                let reply = rest::call(&service, identity, tool, body, |it, name, json| {
                    it.call(name, json)
                });
                let mut reply = reply.await.map_err(in_its_codes)?;
                Ok::<_, Problem>(Json(if is_wrapped { reply } else { reply["output"].take() }))
            };
            routes = routes.route(&path, post(handler));
        }
    }
    routes
}

/// Maps errors to helmdeck's codes. Its clients know one code for whatever is wrong with a request.
fn in_its_codes(problem: Problem) -> Problem {
    match problem.code {
        "sensitive_content" | "too_large" => {
            Problem::new(StatusCode::BAD_REQUEST, "invalid_input", problem.message)
        }
        _ => problem,
    }
}
