//! The web page, from inside the binary.

use axum::http::header;
use axum::routing::get;
use memorandum_runtime::READERS;

use super::rest::Routes;

const POLICY: &str = "default-src 'self'; script-src 'self' 'wasm-unsafe-eval'; \
    frame-ancestors 'none'; base-uri 'none'; form-action 'none'";

const FILES: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/page.rs"));

pub fn routes() -> Routes {
    let files = FILES.iter().copied().chain([("readers.wasm", READERS)]);
    files.fold(Routes::new(), |routes, (name, content)| {
        let media = match name.rsplit('.').next() {
            Some("html") => "text/html; charset=utf-8",
            Some("css") => "text/css; charset=utf-8",
            Some("svg") => "image/svg+xml",
            Some("wasm") => "application/wasm",
            _ => "text/javascript; charset=utf-8",
        };
        let headers = [(header::CONTENT_TYPE, media), (header::CONTENT_SECURITY_POLICY, POLICY)];
        routes.route(
            &format!("/{}", name.trim_start_matches("index.html")),
            get(async move || (headers, content)),
        )
    })
}
