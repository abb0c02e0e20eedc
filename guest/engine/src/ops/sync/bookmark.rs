//! How far this store has read a peer's changes.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::engine::Engine;
use crate::error::Error;
use crate::keys;
use crate::request::{Caller, Request};

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct SyncBookmarkRequest {
    /// Any name for the other side
    pub peer: String,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct SyncBookmarkReply {
    /// What `sync_merge` was last given for it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bookmark: Option<String>,
}

impl Request for SyncBookmarkRequest {
    type Reply = SyncBookmarkReply;

    fn run(&self, engine: &mut Engine, caller: &Caller) -> Result<Self::Reply, Error> {
        engine
            .call(|tx| Ok(SyncBookmarkReply { bookmark: tx.index.value(key(&self.peer, caller))? }))
    }
}

/// The key includes the caller's scope, so a scoped caller cannot move anyone else's bookmark.
pub(super) fn key(peer: &str, caller: &Caller) -> String {
    keys::peer(&format!("{peer}\n{}", caller.scope.as_deref().unwrap_or_default()))
}
