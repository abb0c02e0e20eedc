//! MCP on standard input and output.

use std::io::{self, BufRead, Cursor, Read};

use futures_util::stream;
use memorandum_formats::{check_json, leading_members};
use rmcp::service::ServerInitializeError;
use rmcp::transport::async_rw::AsyncRwTransport;
use rmcp::{ErrorData, ServiceExt};
use serde_json::json;
use tokio::sync::mpsc::{Sender, channel};
use tokio_util::io::StreamReader;

use super::answering::Answering;
use super::handler::{Handler, REQUEST_BYTES, TOO_LARGE};
use crate::api::ToolSet;
use crate::service::{Service, THREADS};
use crate::settings::Settings;
use crate::terminal;

/// Lines may exceed the request limit, so that an oversized call gets a tool error, which the model
/// sees.
const LINE_BYTES: usize = 4 * REQUEST_BYTES;

pub fn serve_stdio(settings: &Settings, sets: &[ToolSet]) -> anyhow::Result<()> {
    let (service, identity) = Service::for_one(settings)?;
    let handler = Handler::new(service.clone(), sets, Some(identity));
    let (sender, mut lines) = channel(1);
    std::thread::spawn(move || pass_lines(&sender));
    let lines = stream::poll_fn(move |context| {
        lines.poll_recv(context).map(|line| line.map(|line| io::Result::Ok(Cursor::new(line))))
    });

    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .max_blocking_threads(THREADS)
        .build()?;
    let served = runtime.block_on(async {
        let transport = AsyncRwTransport::new_server(StreamReader::new(lines), tokio::io::stdout());
        match handler.serve(Answering::new(transport)).await {
            Err(ServerInitializeError::ConnectionClosed(_)) => {}
            running => drop(running?.waiting().await?),
        }
        Ok(())
    });
    runtime.shutdown_background();
    service.release_if_idle();
    served
}

/// Answers a line that is past a limit itself: rmcp would parse it at great cost, or drop it in silence.
fn pass_lines(sender: &Sender<Vec<u8>>) -> io::Result<()> {
    let mut input = io::stdin().lock();
    loop {
        let mut line = Vec::new();
        if input.by_ref().take(LINE_BYTES as u64).read_until(b'\n', &mut line)? == 0 {
            return Ok(());
        }
        if line.len() == LINE_BYTES && !line.ends_with(b"\n") {
            input.skip_until(b'\n')?;
            refuse(&line, TOO_LARGE)?;
        } else if let Err(reason) = check_json(&line) {
            refuse(&line, reason)?;
        } else if sender.blocking_send(line).is_err() {
            return Ok(());
        }
    }
}

/// Writes an error reply. It cannot interleave with rmcp's replies, as each of those is one write
/// under the same lock.
fn refuse(line: &[u8], reason: &'static str) -> io::Result<()> {
    let head = String::from_utf8_lossy(line);
    let id = leading_members(&head).into_iter().find_map(|(name, id)| id.filter(|_| name == "id"));
    let id = id.and_then(|id| serde_json::from_str::<rmcp::model::RequestId>(id.get()).ok());
    let error = ErrorData::invalid_request(reason, None);
    terminal::print_json(&json!({"jsonrpc": "2.0", "id": id, "error": error}))
}
