//! Which client and conversation a call comes from, as far as the client says.

use rmcp::RoleServer;
use rmcp::service::RequestContext;
use serde_json::{Value, json};

/// Names are cut to this length, which no real one reaches. Otherwise the engine could refuse a
/// memory because of its client's name.
const NAME_CHARS: usize = 128;
/// What some clients call themselves, and what `connect` calls them.
const CLIENTS: [(&str, &str); 5] = [
    ("codex-mcp-client", "codex"),
    ("gemini-cli-mcp-client", "gemini-cli"),
    ("cursor-vscode", "cursor"),
    ("Visual Studio Code", "vscode"),
    ("claude-ai", "claude-desktop"),
];

/// Builds the `stored_by` of `wit/api.wit`. `is_child` says that the client started this process.
pub fn of(context: &RequestContext<RoleServer>, is_child: bool) -> Value {
    let client = context.client_info().map(|info| info.name);
    let client = client
        .as_deref()
        .map(|own| CLIENTS.iter().find(|(name, _)| *name == own).map_or(own, |&(_, known)| known));
    let said = |field| context.meta.get(field).and_then(Value::as_str).map(String::from);
    // Trust the variable only from Claude Code. Another client that it started would pass it on
    // too.
    let inherited = || {
        let is_own = is_child && client == Some("claude-code");
        std::env::var("CLAUDE_CODE_SESSION_ID").ok().filter(|_| is_own)
    };
    let conversation =
        said("sessionId").or_else(|| said("vscode.conversationId")).or_else(inherited);
    let cut = |name: &str| name.chars().take(NAME_CHARS).collect::<String>();
    json!({"client": client.map(cut), "conversation": conversation.as_deref().map(cut)})
}
