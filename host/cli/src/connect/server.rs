//! Our entry among a client's MCP servers.

/// Our server's name in every client.
pub const NAME: &str = "memorandum";

/// Cursor and VS Code replace this with the open project's folder.
pub const WORKSPACE: &str = "${workspaceFolder}";

pub const REMOTE: &str =
    "its \"memorandum\" is a remote server; take that out first, with --remove";

#[derive(Clone)]
pub struct Server {
    pub command: String,
    pub arguments: Vec<String>,
    /// The folder to start the server in, for a client that would not start it in the project.
    pub folder: Option<&'static str>,
}
