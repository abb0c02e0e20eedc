//! The Model Context Protocol.

mod answering;
mod handler;
mod origin;
mod stdio;

pub use handler::{Handler, REQUEST_BYTES, TOO_LARGE, is_write};
pub use stdio::serve_stdio;
